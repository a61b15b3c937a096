import { messageOf } from "../../core/errors.ts";
import type { AgentEvent } from "../../core/event.ts";
import { textOf } from "../../core/message.ts";
import { parseExactJson } from "../../lib/exact-json.ts";
import { parseTime } from "../../lib/times.ts";
import { toMessages } from "../../session/input.ts";
import { type Invocation, withSession } from "../arguments.ts";
import { EXIT, note, print, UsageError } from "../output.ts";
import { table } from "../tables.ts";
import { oneLine } from "../terminal-text.ts";
import { followSignIns, printAnswer, progressOf, reportSuspended, watchForStop } from "../turn.ts";
import { withAgent } from "../with-agent.ts";
import { type Action, ifNoStore, requireSession, storeAction } from "./session-action.ts";

// The actions of `belay sessions` that start, signal, list and cancel turns.

const STORED = "The turn is stored. It runs in belay serve or belay worker.";

/** A person at a terminal means this machine's zone. */
function timeOf({ values: { at } }: Invocation): number | undefined {
  try {
    return at === undefined ? undefined : parseTime(/^\d+$/.test(at) ? Number(at) : at, null);
  } catch (error) {
    throw new UsageError(`--at: ${messageOf(error)}`);
  }
}

function argsOf({ values: { args = "{}" } }: Invocation): object {
  try {
    return parseExactJson(args) as object;
  } catch (error) {
    throw new UsageError(`--args must be a JSON object, such as '{"order": "A-17"}': ${messageOf(error)}`);
  }
}

const submit = storeAction("make", async (agent, [sessionId, input], invocation) => {
  if (!input?.trim()) throw new UsageError('Give the input: belay sessions submit <session> "text".');
  const session = agent.session({ userId: invocation.values.user, sessionId });
  print((await session.submit(input, { at: timeOf(invocation) })).turnId);
  note(STORED);
});

function noteStep(event: AgentEvent, sessionId: string): void {
  const progress = event.type === "step" && event.sessionId === sessionId && progressOf(event);
  if (progress) note(progress);
}

const run: Action["run"] = ([sessionId, name], invocation) => {
  if (!name) throw new UsageError("Name the tool: belay sessions run <session> <tool>.");
  const [args, at] = [argsOf(invocation), timeOf(invocation)];
  const leave = at !== undefined || invocation.switches.has("no-wait");
  return withAgent(
    withSession(invocation, sessionId!),
    leave ? "records" : "turns",
    async (agent) => {
      const session = agent.session({ userId: invocation.values.user, sessionId });
      if (!leave && !invocation.switches.has("json")) agent.subscribe((event) => noteStep(event, sessionId!));
      const { turnId } = await session.run(name, args, { at });
      if (leave) {
        print(turnId);
        note(STORED);
        return EXIT.done;
      }
      const stop = watchForStop();
      const wait = () => session.wait(turnId, { signal: stop.signal });
      async function waitAfter(events: AsyncIterable<AgentEvent>) {
        for await (const event of events) if (event.type === "agent_end") break;
        return wait();
      }
      const reply = await wait()
        .then((stopped) => followSignIns(agent, stopped, invocation, stop.signal, waitAfter))
        .catch((error) => {
          if (!stop.signal.aborted) throw error;
        });
      if (!reply) {
        await session.interrupt(turnId);
        return stop.code();
      }
      if (invocation.switches.has("json")) print(JSON.stringify(reply));
      else if (reply.status === "completed") printAnswer(reply);
      if (reply.status === "interrupted") throw new Error("The turn was interrupted.");
      return reply.status === "suspended" ? reportSuspended(reply, invocation) : EXIT.done;
    },
    ifNoStore("make"),
  );
};

function signalValueOf({ values: { value = "null" } }: Invocation): unknown {
  try {
    return parseExactJson(value);
  } catch (error) {
    throw new UsageError(`--value must be JSON, such as '"Aurora"' or '{"port": "Ningbo"}': ${messageOf(error)}`);
  }
}

const signal = storeAction("fail", async (agent, [sessionId, name], invocation) => {
  if (!name) throw new UsageError("Name the signal: belay sessions signal <session> <name>.");
  const value = signalValueOf(invocation);
  await (await requireSession(agent, sessionId!, invocation)).signal(name, value);
  note("The signal is stored. A workflow that waits for it goes on in belay serve or belay worker.");
});

const scheduled = storeAction("note", async (agent, [sessionId], invocation) => {
  const turns = await (await requireSession(agent, sessionId!, invocation)).scheduled();
  if (invocation.switches.has("json")) return print(JSON.stringify(turns));
  if (!turns.length) return note("No turn is scheduled.");
  const rows = turns.map(({ turnId, at, input, repeat }) => {
    const text = toMessages(input, () => "").map(({ content }) => textOf(content));
    return [turnId, new Date(at).toISOString(), repeat?.cron ?? "", oneLine(text.join(" "), 60)];
  });
  print(table([["TURN", "AT", "CRON", "INPUT"], ...rows]));
});

const interrupt = storeAction("fail", async (agent, [sessionId, turnId], invocation) => {
  const session = await requireSession(agent, sessionId!, invocation);
  // It rejects for a turn that does not exist, so that a mistyped id does not pass for a cancelled turn.
  if (turnId && (await session.peek(turnId))?.status === "completed") return note("The turn has ended already.");
  await session.interrupt(turnId);
});

export const turnActions: Record<string, Action> = {
  submit: { words: [1, 2], flags: ["session", "at"], run: submit },
  run: { words: [1, 2], flags: ["session", "args", "at", "no-wait", "json"], run },
  signal: { words: [1, 2], flags: ["session", "value"], run: signal },
  scheduled: { words: [1, 1], flags: ["session", "json"], run: scheduled },
  interrupt: { words: [1, 2], flags: ["session"], run: interrupt },
};
