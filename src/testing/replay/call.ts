import type { InputRequest } from "../../core/permissions.ts";
import type { Middleware } from "../../core/plugin.ts";
import type { Tool } from "../../core/tool.ts";
import { FINAL_ANSWER } from "../../engine/model/output.ts";
import { validate } from "../../engine/schema/validate.ts";
import { processToolCall } from "../../engine/tools/process-call.ts";
import { unknownArguments } from "../../engine/tools/review-calls.ts";
import type { OpenCall } from "../../session/control.ts";
import type { Fact, ResultFact } from "../../session/facts.ts";
import { diffOf, type Mismatch, messageText } from "./difference.ts";
import type { LogCursor } from "./log-cursor.ts";
import { isBuiltInTool, isFromOlderRelease, OLDER_RELEASE_NOTE } from "./older-release.ts";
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
  /** It failed without starting, and the log is too old to say whether it was refused or was a read that ran. */
  mayBeRefused: boolean;
}

const UNKNOWN_REFUSAL_NOTE =
  "The recording is from an older release and does not say whether some failed calls were refused. Today they would run.";

const WAITS_FOR = {
  approval: "approval",
  external: "its result from outside",
  question: "an answer",
  uncertain: "",
  authorization: "a sign-in",
};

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
  // A workflow's code does not run in a replay, so neither do its steps.
  if (!call || call.started || call.awaits || call.step) return undefined;
  // A question in mid-call came from the tool, which does not run either.
  const asked = fact!.type === "asked" && !fact!.midCall ? fact!.request.kind : undefined;
  const result = asked ? undefined : recordedResultOf(cursor, call.id);
  // Only a tool that runs can ask for a sign-in, and none runs in a replay.
  if (asked === "uncertain" || asked === "authorization" || (fact!.type === "result" && !result)) return undefined;
  const mayBeRefused = fact === result && result?.message.isError === true && result.refused === undefined;
  return { key: `${call.id} ${call.asks}`, call, asked, result, mayBeRefused };
}

interface TodaysOutcome {
  ran: boolean;
  /** Its start was logged, so it is not a read. */
  started?: boolean;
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
  { hideOtherResults }: { hideOtherResults: boolean },
): Promise<TodaysOutcome> {
  const today: TodaysOutcome = { ran: false };
  const recordRun = () => {
    today.ran = true;
  };
  // A precheck looks at today's files, so it fails where the recorded call failed, and nowhere else.
  const failAsRecorded = () => {
    if (!result?.message.isError || result.refused !== false) return;
    recordRun();
    throw new Error("it failed when it was recorded");
  };
  function withoutRun(tool: Tool): Tool {
    const precheck = { value: tool.precheck && failAsRecorded };
    if (!tool.run) return Object.create(tool, { precheck });
    return Object.create(tool, { run: { value: recordRun }, reconcile: { value: undefined }, precheck });
  }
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
    runWorkflow: async () => recordRun(),
  };
  await agent.cursor.dryRun(
    async () => {
      const { context, control } = run.journal;
      while (hideOtherResults && context.messages.at(-1)?.role === "tool") context.messages.pop();
      (await processToolCall(group, control.turn!.calls.find(({ id }) => id === call.id)!))();
    },
    (fact) => {
      if (fact.type === "started") today.started = true;
      // The call went to the background.
      if (fact.type === "task") today.ran = true;
      if (fact.type === "asked") today.asked = fact.request.kind;
      if (fact.type === "result") today.result = fact;
      return fact;
    },
  );
  return today;
}

async function compareCall(
  { call: { name }, asked, result, mayBeRefused }: RecordedCall,
  today: TodaysOutcome,
): Promise<Mismatch | undefined> {
  if (today.asked && today.asked !== asked && today.asked !== "uncertain")
    return { part: "flow", summary: `today the call of ${name} waits for ${WAITS_FOR[today.asked]}.` };
  if (asked && !today.asked)
    return { part: "flow", summary: `the call of ${name} waited for ${WAITS_FOR[asked]}, and today it does not.` };
  if (!result || !today.result) return undefined;

  const [before, after] = [messageText(result.message), messageText(today.result.message)];
  // A tool that is not a read logs its start. If the recording has none, the tool did not run.
  const wasRefused = result.refused ?? (mayBeRefused && today.started && !result.rewritten);
  if (today.ran && wasRefused) {
    const diff = await diffOf(before, "(whatever the tool gives)");
    return { part: "messages", summary: `the call of ${name} was refused, and today it would run.`, diff };
  }
  // The log has only the result after middleware, so the only change that can be seen is that the call fails today.
  const fails = !today.ran && today.result.message.isError && !result.message.isError;
  if (before === after || (result.rewritten && !fails)) return undefined;
  return { part: "messages", summary: `the result of ${name} has changed.`, diff: await diffOf(before, after) };
}

/**
 * Whether the call's result differs only because a built-in tool has changed: it is refused in other words, or its
 * schema does not take the recorded arguments.
 */
async function differsByRelease(
  { agent, setup }: ReplayedRun,
  { call, result }: RecordedCall,
  today: TodaysOutcome,
): Promise<boolean> {
  if (!result || !today.result || today.ran || !isFromOlderRelease(agent.cursor, agent.cursor.position)) return false;
  const tool = setup.tools.get(result.tool ?? call.name);
  // The error for an unknown tool lists Belay's tools.
  if (!tool) return result.message.isError === true;
  if (!isBuiltInTool(agent, setup, tool.name)) return false;
  if (result.message.isError) return true;
  if (tool.strict && (await unknownArguments(tool, call.args, call.args)).length) return true;
  return !(await validate(tool.input, structuredClone(call.args))).ok;
}

export async function replayCall(replayed: ReplayedRun, recordedCall: RecordedCall): Promise<Mismatch | undefined> {
  const { agent, run, setup } = replayed;
  const { call, result, mayBeRefused } = recordedCall;
  // The caller's own schema validated the answer, and only its JSON Schema is stored.
  if (call.name === FINAL_ANSWER && run.journal.control.turn!.settings.output) return undefined;
  const refused = result?.refused ?? mayBeRefused;
  if (agent.mcp.isMcpTool(call.name) && (refused || !setup.tools.has(call.name))) return undefined;
  if (result?.rewritten) agent.notes.add("Some results are taken as they were recorded, after eviction or middleware.");

  const sideCallsBefore = agent.sideCalls.calls;
  const today = await runCallToday(replayed, recordedCall, { hideOtherResults: false });
  if (!(await compareCall(recordedCall, today))) {
    if (mayBeRefused && today.ran) agent.notes.add(UNKNOWN_REFUSAL_NOTE);
    return undefined;
  }
  if (await differsByRelease(replayed, recordedCall, today)) {
    agent.notes.add(OLDER_RELEASE_NOTE);
    return undefined;
  }
  // A call that ran in parallel with others may not have seen their results, so try once more without them.
  const found = await compareCall(recordedCall, await runCallToday(replayed, recordedCall, { hideOtherResults: true }));
  if (!found || agent.sideCalls.calls === sideCallsBefore) return found;
  agent.notes.add("A hook asks a model, whose reply is not recorded, so some results are taken as they were.");
  return undefined;
}
