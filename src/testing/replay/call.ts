import { textOf } from "../../core/message.ts";
import type { InputRequest } from "../../core/permissions.ts";
import type { Middleware } from "../../core/plugin.ts";
import type { Tool } from "../../core/tool.ts";
import { FINAL_ANSWER } from "../../engine/model/output.ts";
import { processToolCall } from "../../engine/tools/process-call.ts";
import type { OpenCall } from "../../session/control.ts";
import type { Fact, ResultFact } from "../../session/facts.ts";
import { diffOf, type Finding, messageText } from "./difference.ts";
import type { Tape } from "./log-cursor.ts";
import type { Scene } from "./step.ts";

/** A call that the engine took up at this point of the log. */
export interface Due {
  /** The same until the call has asked for something and been answered. */
  key: string;
  call: OpenCall;
  /** What it then waited for. */
  asked: InputRequest["kind"] | undefined;
  /** Absent if it waited, or was cut short. */
  result: ResultFact | undefined;
}

/** How the engine says that it did not run a tool. */
const REFUSAL = /^(There is no tool named |[\w-]+ was (denied: |not run, because of its arguments: ))/;

const WAITS = { approval: "approval", external: "its result from outside", question: "an answer", uncertain: "" };

function callIdOf(fact: Fact | undefined): string | undefined {
  if (fact?.type === "result") return fact.message.toolCallId;
  return fact?.type === "started" || fact?.type === "asked" || fact?.type === "task" ? fact.callId : undefined;
}

/** The result that the call came to, unless it was given one because its turn ended. */
function resultOf(tape: Tape, id: string): ResultFact | undefined {
  for (let at = tape.position; at < tape.facts.length; at++) {
    const fact = tape.facts[at]!;
    if (fact.type !== "result" || fact.message.toolCallId !== id) continue;
    const ends = tape.entryAt(at).facts.some((each) => each.type === "stop" && each.status !== "suspended");
    return ends && fact.message.isError ? undefined : fact;
  }
  return undefined;
}

export function callDue(tape: Tape): Due | undefined {
  const { facts, position, journal } = tape;
  // The values that a call sets are logged just before its result, and it must not see them.
  const fact = facts[position + (facts[position]!.type === "values" ? 1 : 0)];
  const id = callIdOf(fact);
  const call = journal.control.turn!.calls.find((open) => open.id === id);
  if (!call || call.started || call.awaits) return undefined;
  const asked = fact!.type === "asked" ? fact!.request.kind : undefined;
  const result = asked ? undefined : resultOf(tape, call.id);
  if (asked === "uncertain" || (fact!.type === "result" && !result)) return undefined;
  return { key: `${call.id} ${call.asks}`, call, asked, result };
}

interface Today {
  ran: boolean;
  asked?: InputRequest["kind"];
  result?: ResultFact;
}

/** The engine's own way with a call, through middleware, schema and rules, to a tool that gives the recorded result. */
async function settle({ stage, run, setup }: Scene, { call, result }: Due, alone: boolean): Promise<Today> {
  const today: Today = { ran: false };
  const mute = () => {
    today.ran = true;
  };
  const muted = (tool: Tool): Tool =>
    tool.run ? Object.create(tool, { run: { value: mute }, reconcile: { value: undefined } }) : tool;
  const recorded: Middleware = {
    async onActing(passed, _, next) {
      const own = await next(passed);
      const { content = "", isError } = result?.message ?? {};
      return today.ran ? structuredClone({ content, isError }) : own;
    },
  };
  const group = {
    run: { ...run, definition: { ...run.definition, middleware: [...run.definition.middleware, recorded] } },
    setup: { ...setup, tools: new Map([...setup.tools].map(([name, tool]) => [name, muted(tool)])) },
    calls: [],
    uncommitted: new Set<never>(),
  };
  await stage.tape.attempt(
    async () => {
      const { context, control } = run.journal;
      while (alone && context.messages.at(-1)?.role === "tool") context.messages.pop();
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

async function judge({ call: { name }, asked, result }: Due, today: Today): Promise<Finding | undefined> {
  if (today.asked && today.asked !== asked && today.asked !== "uncertain")
    return { part: "flow", summary: `today the call of ${name} waits for ${WAITS[today.asked]}.` };
  if (asked && !today.asked)
    return { part: "flow", summary: `the call of ${name} waited for ${WAITS[asked]}, and today it does not.` };
  if (!result || !today.result) return undefined;

  const [before, after] = [messageText(result.message), messageText(today.result.message)];
  if (today.ran && result.message.isError && REFUSAL.test(textOf(result.message.content))) {
    const diff = await diffOf(before, "(whatever the tool gives)");
    return { part: "messages", summary: `the call of ${name} was refused, and today it would run.`, diff };
  }
  // The log has only what middleware made of the result, so all that can be told is that the call now fails.
  const fails = !today.ran && today.result.message.isError && !result.message.isError;
  if (before === after || (result.rewritten && !fails)) return undefined;
  return { part: "messages", summary: `the result of ${name} has changed.`, diff: await diffOf(before, after) };
}

export async function replayCall(scene: Scene, due: Due): Promise<Finding | undefined> {
  const { stage, run, setup } = scene;
  const { call, result } = due;
  // The caller's own schema judged it, and only its JSON Schema is stored.
  if (call.name === FINAL_ANSWER && run.journal.control.turn!.settings.output) return undefined;
  const refused = result?.message.isError && REFUSAL.test(textOf(result.message.content));
  if (stage.isRemote(call.name) && (refused || !setup.tools.has(call.name))) return undefined;
  if (result?.rewritten) stage.notes.add("Some results are taken as they were recorded, after eviction or middleware.");

  const asked = stage.aside.calls;
  // A call that ran beside others may not have seen their results.
  const found =
    (await judge(due, await settle(scene, due, false))) && (await judge(due, await settle(scene, due, true)));
  if (!found || stage.aside.calls === asked) return found;
  stage.notes.add("A hook asks a model, whose reply is not recorded, so some results are taken as they were.");
  return undefined;
}
