import { textOf } from "../../core/message.ts";
import type { InputRequest } from "../../core/permissions.ts";
import type { Middleware } from "../../core/plugin.ts";
import type { Tool } from "../../core/tool.ts";
import { FINAL_ANSWER } from "../../engine/model/output.ts";
import { processToolCall } from "../../engine/tools/process-call.ts";
import type { OpenCall } from "../../session/control.ts";
import type { Fact, ResultFact } from "../../session/facts.ts";
import { diffOf, type Mismatch, messageText } from "./difference.ts";
import type { LogCursor } from "./log-cursor.ts";
import type { ReplayedRun } from "./step.ts";

/** A tool call that the engine processed at this point of the log. */
export interface RecordedCall {
  /** Identifies this attempt at the call. It changes each time the call makes a request. */
  key: string;
  call: OpenCall;
  /** The kind of request that the call made, if it made one. */
  asked: InputRequest["kind"] | undefined;
  /** Absent if it waited, or was cut short. */
  result: ResultFact | undefined;
}

/** How the engine says that it did not run a tool. */
const REFUSAL = /^(There is no tool named |[\w-]+ was (denied: |not run, because of its arguments: ))/;

const WAITS_FOR = { approval: "approval", external: "its result from outside", question: "an answer", uncertain: "" };

function callIdOf(fact: Fact | undefined): string | undefined {
  if (fact?.type === "result") return fact.message.toolCallId;
  return fact?.type === "started" || fact?.type === "asked" || fact?.type === "task" ? fact.callId : undefined;
}

/** The call's recorded result, unless it is only the error that open calls get when their turn ends. */
function recordedResultOf(cursor: LogCursor, id: string): ResultFact | undefined {
  for (let at = cursor.position; at < cursor.facts.length; at++) {
    const fact = cursor.facts[at]!;
    if (fact.type !== "result" || fact.message.toolCallId !== id) continue;
    const endsTurn = cursor.entryAt(at).facts.some((each) => each.type === "stop" && each.status !== "suspended");
    return endsTurn && fact.message.isError ? undefined : fact;
  }
  return undefined;
}

export function recordedCallAt(cursor: LogCursor): RecordedCall | undefined {
  const { facts, position, journal } = cursor;
  // The values that a call sets are logged just before its result, and it must not see them.
  const fact = facts[position + (facts[position]!.type === "values" ? 1 : 0)];
  const id = callIdOf(fact);
  const call = journal.control.turn!.calls.find((open) => open.id === id);
  if (!call || call.started || call.awaits) return undefined;
  const asked = fact!.type === "asked" ? fact!.request.kind : undefined;
  const result = asked ? undefined : recordedResultOf(cursor, call.id);
  if (asked === "uncertain" || (fact!.type === "result" && !result)) return undefined;
  return { key: `${call.id} ${call.asks}`, call, asked, result };
}

interface TodaysOutcome {
  ran: boolean;
  asked?: InputRequest["kind"];
  result?: ResultFact;
}

/**
 * Runs the call through today's middleware, schema and rules. The tool does not run: the recorded result stands in for
 * it.
 */
async function runCallToday(
  { agent, run, setup }: ReplayedRun,
  { call, result }: RecordedCall,
  hideOtherResults: boolean,
): Promise<TodaysOutcome> {
  const today: TodaysOutcome = { ran: false };
  const recordRun = () => {
    today.ran = true;
  };
  const withoutRun = (tool: Tool): Tool =>
    tool.run ? Object.create(tool, { run: { value: recordRun }, reconcile: { value: undefined } }) : tool;
  const recorded: Middleware = {
    async onActing(passed, _, next) {
      const own = await next(passed);
      const { content = "", isError } = result?.message ?? {};
      return today.ran ? structuredClone({ content, isError }) : own;
    },
  };
  const group = {
    run: { ...run, definition: { ...run.definition, middleware: [...run.definition.middleware, recorded] } },
    setup: { ...setup, tools: new Map([...setup.tools].map(([name, tool]) => [name, withoutRun(tool)])) },
    calls: [],
    uncommitted: new Set<never>(),
  };
  await agent.cursor.dryRun(
    async () => {
      const { context, control } = run.journal;
      while (hideOtherResults && context.messages.at(-1)?.role === "tool") context.messages.pop();
      (await processToolCall(group, control.turn!.calls.find(({ id }) => id === call.id)!))();
    },
    (fact) => {
      if (fact.type === "asked") today.asked = fact.request.kind;
      if (fact.type === "result") today.result = fact;
      return fact;
    },
  );
  return today;
}

async function compareCall(
  { call: { name }, asked, result }: RecordedCall,
  today: TodaysOutcome,
): Promise<Mismatch | undefined> {
  if (today.asked && today.asked !== asked && today.asked !== "uncertain")
    return { part: "flow", summary: `today the call of ${name} waits for ${WAITS_FOR[today.asked]}.` };
  if (asked && !today.asked)
    return { part: "flow", summary: `the call of ${name} waited for ${WAITS_FOR[asked]}, and today it does not.` };
  if (!result || !today.result) return undefined;

  const [before, after] = [messageText(result.message), messageText(today.result.message)];
  if (today.ran && result.message.isError && REFUSAL.test(textOf(result.message.content))) {
    const diff = await diffOf(before, "(whatever the tool gives)");
    return { part: "messages", summary: `the call of ${name} was refused, and today it would run.`, diff };
  }
  // The log has only the result after middleware, so the only change that can be seen is that the call fails today.
  const fails = !today.ran && today.result.message.isError && !result.message.isError;
  if (before === after || (result.rewritten && !fails)) return undefined;
  return { part: "messages", summary: `the result of ${name} has changed.`, diff: await diffOf(before, after) };
}

export async function replayCall(replayed: ReplayedRun, recordedCall: RecordedCall): Promise<Mismatch | undefined> {
  const { agent, run, setup } = replayed;
  const { call, result } = recordedCall;
  // The caller's own schema validated the answer, and only its JSON Schema is stored.
  if (call.name === FINAL_ANSWER && run.journal.control.turn!.settings.output) return undefined;
  const refused = result?.message.isError && REFUSAL.test(textOf(result.message.content));
  if (agent.isMcpTool(call.name) && (refused || !setup.tools.has(call.name))) return undefined;
  if (result?.rewritten) agent.notes.add("Some results are taken as they were recorded, after eviction or middleware.");

  const asked = agent.sideCalls.calls;
  // A call that ran beside others may not have seen their results.
  const found =
    (await compareCall(recordedCall, await runCallToday(replayed, recordedCall, false))) &&
    (await compareCall(recordedCall, await runCallToday(replayed, recordedCall, true)));
  if (!found || agent.sideCalls.calls === asked) return found;
  agent.notes.add("A hook asks a model, whose reply is not recorded, so some results are taken as they were.");
  return undefined;
}
