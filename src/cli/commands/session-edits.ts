import { textOf } from "../../core/message.ts";
import { note, print, UsageError } from "../output.ts";
import { table } from "../tables.ts";
import { oneLine } from "../terminal-text.ts";
import { writesText } from "../writes-text.ts";
import { type Action, requireSession, storeAction } from "./session-action.ts";

// The actions of `belay sessions` that list, rewind, rate and withdraw turns, and change a title.

const SCORES = new Map<string | undefined, 1 | -1>([
  ["up", 1],
  ["down", -1],
]);

const turns = storeAction("note", async (agent, [sessionId], invocation) => {
  const { messages, turns, queued } = await (await requireSession(agent, sessionId!, invocation)).snapshot();
  if (invocation.switches.has("json")) return print(JSON.stringify({ turns, queued }));
  const rows = [
    ...turns.map(({ turnId, status, from }) => [turnId, status, textOf(messages[from]?.content ?? "")] as const),
    ...queued.map(({ id, input }) => [id, "queued", textOf(input.at(-1)?.content ?? "")] as const),
  ];
  print(table([["TURN", "STATUS", "INPUT"], ...rows.map(([id, status, text]) => [id, status, oneLine(text, 60)])]));
});

const rewind = storeAction("fail", async (agent, [sessionId, beforeTurn], invocation) => {
  if (!beforeTurn) throw new UsageError("Name the first turn to take back. belay sessions turns <session> lists them.");
  const session = await requireSession(agent, sessionId!, invocation);
  if (!invocation.switches.has("yes")) {
    const { writes } = await session.rewind({ beforeTurn, dryRun: true });
    if (writes.length) throw new UsageError(`${writesText(writes)}\nNothing was rewound. To go on, add --yes.`);
  }
  const result = await session.rewind({ beforeTurn });
  if (invocation.switches.has("json")) return print(JSON.stringify(result));
  note(result.writes.length ? `Rewound. ${writesText(result.writes)}` : "Rewound.");
});

const rename = storeAction("fail", async (agent, [sessionId, title], invocation) => {
  if (!title) throw new UsageError('Give the title: belay sessions rename <session> "title".');
  await (await requireSession(agent, sessionId!, invocation)).update({ title });
});

const feedback = storeAction("fail", async (agent, [sessionId, turnId, verdict, comment], invocation) => {
  const score = SCORES.get(verdict);
  if (!score) throw new UsageError('Rate a turn: belay sessions feedback <session> <turn> up|down ["comment"].');
  await (await requireSession(agent, sessionId!, invocation)).feedback(turnId!, { score, comment });
});

const withdraw = storeAction("fail", async (agent, [sessionId, id], invocation) => {
  if (!id) throw new UsageError("Name the queued input. belay sessions turns <session> lists it.");
  await (await requireSession(agent, sessionId!, invocation)).withdraw(id);
});

export const editActions: Record<string, Action> = {
  turns: { words: [1, 1], flags: ["session", "json"], run: turns },
  rewind: { words: [1, 2], flags: ["session", "yes", "json"], run: rewind },
  rename: { words: [1, 2], flags: ["session"], run: rename },
  feedback: { words: [1, 4], flags: ["session"], run: feedback },
  withdraw: { words: [1, 2], flags: ["session"], run: withdraw },
};
