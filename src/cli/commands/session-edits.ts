import type { BelayAgent, Session } from "../../core/agent.ts";
import { textOf } from "../../core/message.ts";
import type { Invocation } from "../arguments.ts";
import { EXIT, note, print, UsageError } from "../output.ts";
import { table } from "../tables.ts";
import { oneLine } from "../terminal-text.ts";
import { withAgent } from "../with-agent.ts";
import { writesText } from "../writes-text.ts";
import { type Action, ifNoStore, requireSession, storeAction } from "./session-action.ts";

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

/** With `--files`, or `always`, the agent gets its project and checkpoints, which `belay chat` keeps unasked. */
function filesAction(
  act: (session: Session, word: string | undefined, invocation: Invocation) => Promise<void>,
  { always = false } = {},
) {
  return async ([sessionId, word]: string[], invocation: Invocation) => {
    const use = async (agent: BelayAgent) => act(await requireSession(agent, sessionId!, invocation), word, invocation);
    const needsFiles = always || invocation.switches.has("files");
    await withAgent(invocation, "records", use, (options) => ({
      ...ifNoStore("fail")(options),
      ...(needsFiles && { project: options.project, checkpoints: options.checkpoints || true }),
    }));
    return EXIT.done;
  };
}

const rewind = filesAction(async (session, beforeTurn, { switches }) => {
  if (!beforeTurn) throw new UsageError("Name the first turn to take back. belay sessions turns <session> lists them.");
  const files = switches.has("files");
  if (!switches.has("yes")) {
    const { writes } = await session.rewind({ beforeTurn, files, dryRun: true });
    if (writes.length) throw new UsageError(`${writesText(writes)}\nNothing was rewound. To go on, add --yes.`);
  }
  const result = await session.rewind({ beforeTurn, files });
  if (switches.has("json")) return print(JSON.stringify(result));
  const done = files ? "Rewound, with its files." : "Rewound.";
  note(result.writes.length ? `${done} ${writesText(result.writes)}` : done);
  if (!result.conflicts.length) return;
  const paths = result.conflicts.map((path) => `  ${oneLine(path, 200)}`);
  note(["These files were left as they are, since restoring them could lose someone's work:", ...paths].join("\n"));
});

const changes = filesAction(
  async (session, sinceTurn, { switches }) => {
    const changed = await session.changes({ sinceTurn });
    if (switches.has("json")) return print(JSON.stringify({ changes: changed }));
    if (!changed.length) return note("No change to a file is on record. If it worked on a project, give --project.");
    print(table([["STATUS", "PATH"], ...changed.map(({ status, path }) => [status, oneLine(path, 200)])]));
  },
  { always: true },
);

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
  rewind: { words: [1, 2], flags: ["session", "files", "yes", "json"], run: rewind },
  changes: { words: [1, 2], flags: ["session", "json"], run: changes },
  rename: { words: [1, 2], flags: ["session"], run: rename },
  feedback: { words: [1, 4], flags: ["session"], run: feedback },
  withdraw: { words: [1, 2], flags: ["session"], run: withdraw },
};
