import { readFile } from "node:fs/promises";
import { BelayError, messageOf } from "../../core/errors.ts";
import { type Message, partsOf } from "../../core/message.ts";
import type { Answer } from "../../core/permissions.ts";
import { decodeText } from "../../lib/encoding.ts";
import { type Invocation, unknownNameMessage, withSession } from "../arguments.ts";
import { AGENT_FLAGS, WORK_FLAGS } from "../flags.ts";
import { EXIT, flush, note, print, stdoutClosed, UsageError } from "../output.ts";
import { readStdin } from "../stdin.ts";
import { stepText } from "../step-text.ts";
import { howToAnswer } from "../suggested-commands.ts";
import { sessionRows, table, usageText } from "../tables.ts";
import { escapeControls } from "../terminal-text.ts";
import { runTurn } from "../turn.ts";
import { withAgent } from "../with-agent.ts";
import { type Action, ifNoStore, ofUser, requireSession, storeAction } from "./session-action.ts";
import { editActions } from "./session-edits.ts";
import { turnActions } from "./session-turns.ts";

const list = storeAction("note", async (agent, _, { values, switches }) => {
  const limit = Number(values.limit ?? 50);
  if (!Number.isInteger(limit) || limit < 1) throw new UsageError("--limit must be a whole number of at least 1.");
  const query = { userId: values.user, waiting: switches.has("waiting") || undefined, limit: 1000 };
  const found = await agent.sessions({ ...query, limit: Math.min(limit + 1, query.limit) });
  for (let page = found; page.length >= query.limit && found.length <= limit; found.push(...page)) {
    page = await agent.sessions({ ...query, before: found.at(-1) });
  }
  const shown = found.slice(0, limit);
  if (switches.has("json")) print(JSON.stringify(shown));
  else if (shown.length) print(table(sessionRows(shown)));
  else note(values.user ? `No sessions${ofUser(values.user)}.` : "No sessions. To list a user's, give --user.");
  if (found.length > limit) note("There are more: raise --limit.");
});

function messageText(message: Message): string {
  const text = partsOf(message.content).map((part) => (part.type === "text" ? part.text : "[image]"));
  const calls = message.role === "assistant" ? (message.toolCalls ?? []) : [];
  const lines = [...text, ...calls.map(({ name, args }) => `→ ${name} ${JSON.stringify(args)}`)].filter(Boolean);
  const heading = [message.role, message.name, message.role === "tool" && message.isError && "(error)"];
  return `${heading.filter(Boolean).join(" ")}:\n${lines.join("\n").replace(/^/gm, "  ")}\n`;
}

const show = storeAction("note", async (agent, [sessionId], invocation) => {
  const session = await requireSession(agent, sessionId!, invocation);
  const [snapshot, { usage, steps }] = await Promise.all([session.snapshot(), session.status()]);
  if (invocation.switches.has("json")) return print(JSON.stringify({ sessionId, ...snapshot, usage, steps }));
  for (const message of snapshot.messages) print(messageText(message));
  print(`${snapshot.state} · ${usageText(usage)}`);
  for (const step of steps ?? []) print(`  · ${stepText(step)}`);
  for (const request of snapshot.pending) print(`\n${howToAnswer(request, sessionId!, invocation)}`);
});

const exportSession = storeAction("note", async (agent, [sessionId], invocation) => {
  for await (const line of (await requireSession(agent, sessionId!, invocation)).export()) {
    if (stdoutClosed.aborted) return;
    print(line.trimEnd());
    if (process.stdout.writableNeedDrain) await flush();
  }
});

const importSession = storeAction("make", async (agent, [file = "-"], { values }) => {
  if (file === "-" && process.stdin.isTTY) throw new UsageError("Name the file to import, or pipe it in.");
  const bytes = await (file === "-" ? readStdin({ megabytes: 500 }) : readFile(file)).catch((error) => {
    throw new UsageError(`Cannot read ${file}: ${messageOf(error)}`);
  });
  const lines = (await decodeText(bytes)).text.split(/\r\n?|\n/);
  const session = await agent.import(lines, { userId: values.user, sessionId: values.session }).catch((error) => {
    throw new Error(`${file === "-" ? "standard input" : file}: ${messageOf(error)}`);
  });
  if (session.userId !== undefined) note(`Imported${ofUser(session.userId)}.`);
  print(session.sessionId);
});

const remove = storeAction("note", async (agent, sessionIds, invocation) => {
  for (const session of await Promise.all(sessionIds.map((id) => requireSession(agent, id, invocation)))) {
    await session.delete();
    note(`Deleted ${session.sessionId}.`);
  }
});

const erase = storeAction("fail", async (agent, _, { values: { user } }) => {
  if (!user) throw new UsageError("Say whom to erase: belay sessions erase --user <id>.");
  await agent.eraseUser(user);
  note(`Erased the sessions, files and memory that the agent "${agent.name}" kept for "${user}".`);
});

function answerOf({ values: { result, reason }, switches }: Invocation): Answer {
  const [approve, deny, remember] = [switches.has("approve"), switches.has("deny"), switches.has("remember")];
  if ([approve, deny, result].filter(Boolean).length !== 1) {
    throw new UsageError("Answer with one of --approve, --deny and --result <text>.");
  }
  if (remember && !approve) throw new UsageError("--remember goes with --approve.");
  if (reason && !deny) throw new UsageError("--reason goes with --deny.");
  if (approve) return { decision: "approve", ...(remember && { remember }) };
  return deny ? { decision: "deny", ...(reason && { reason }) } : { result };
}

const respond: Action["run"] = ([sessionId, requestId], invocation) => {
  const answer = answerOf(invocation);
  const { by: userId, role } = invocation.values;
  if (!userId !== !role) throw new UsageError("--by and --role go together.");
  const by = userId && role ? { userId, roles: [role] } : undefined;
  // Another person's answer is only stored: the turn is not theirs to run.
  const leave = invocation.switches.has("no-wait") || by !== undefined;
  return withAgent(
    withSession(invocation, sessionId!),
    leave ? "records" : "turns",
    async (agent) => {
      const session = await requireSession(agent, sessionId!, invocation);
      const pending = await session.pending();
      const meant = pending.filter(({ id }) => id === (requestId ?? id));
      if (meant.length !== 1) {
        const waits = pending.map(({ id, tool, args }) => escapeControls(`\n  ${id}  ${tool} ${JSON.stringify(args)}`));
        const choice = `Name one of the requests that the session waits for:${waits.join("")}`;
        throw new BelayError("not_found", waits.length ? choice : `The session "${sessionId}" waits for no answer.`);
      }
      const { id } = meant[0]!;
      if (!leave)
        return runTurn(agent, [], { userId: session.userId, sessionId, answers: { [id]: answer } }, invocation);
      await session.respond(id, answer, { by });
      note("The answer is stored. The turn goes on in belay serve or belay worker.");
      return EXIT.done;
    },
    ifNoStore("fail"),
  );
};

const ANSWER_FLAGS = ["approve", "by", "role", "remember", "deny", "reason", "result", "no-wait", "json", "quiet"];

const actions: Record<string, Action> = {
  list: { words: [0, 0], flags: ["json", "limit", "waiting"], run: list },
  show: { words: [1, 1], flags: ["session", "json"], run: show },
  respond: { words: [1, 2], flags: ["session", ...ANSWER_FLAGS], run: respond },
  ...turnActions,
  ...editActions,
  export: { words: [1, 1], flags: ["session", "json"], run: exportSession },
  import: { words: [0, 1], flags: ["session"], run: importSession },
  delete: { words: [1, Infinity], flags: ["session"], run: remove },
  erase: { words: [0, 0], flags: [], run: erase },
};

export function sessions(invocation: Invocation): Promise<number> {
  const { values, switches } = invocation;
  const [name = "list", ...words] = invocation.words;
  const wrong = (message: string) => new UsageError(`${message} See belay sessions --help.`);
  if (!Object.hasOwn(actions, name)) throw wrong(unknownNameMessage("action", name, Object.keys(actions)));
  const action = actions[name]!;
  const taken = [...Object.keys(AGENT_FLAGS), ...Object.keys(WORK_FLAGS), "user", ...action.flags];
  const stray = [...Object.keys(values), ...switches].find((flag) => !taken.includes(flag));
  if (stray) throw wrong(`belay sessions ${name} does not take --${stray}.`);
  if (values.session && name !== "import") words.unshift(values.session);
  if (words.length < action.words[0]) throw wrong(`Name the session: belay sessions ${name} <session>.`);
  if (words.length > action.words[1]) throw wrong(`belay sessions ${name} does not take "${words.at(-1)}".`);
  return action.run(words, invocation);
}
