import type { Session } from "../../core/agent.ts";
import { typedTextOf } from "../../core/attachments.ts";
import { escapeControls, oneLine } from "../terminal-text.ts";
import { diffLines } from "./diff.ts";
import type { Style } from "./style.ts";
import { withTypedCommands } from "./typed-command.ts";

/** The last turn that the person began, with a message or a `!command`, and what they typed. */
async function lastOwnTurn(session: Session): Promise<{ turnId: string; typed: string } | undefined> {
  const { messages, turns } = await session.snapshot();
  const turn = turns.findLast(({ from, origin }) => !origin && messages[from]?.role === "user");
  if (!turn) return undefined;
  const [first] = withTypedCommands(messages.slice(turn.from, turn.from + 2));
  return { turnId: turn.turnId, typed: typedTextOf(first!.content) };
}

const UNDONE = { added: "removed ", modified: "restored", deleted: "restored" };

/** Takes the last turn out of the conversation, and puts back the files that it changed. */
export async function undoLastTurn(session: Session): Promise<string> {
  const last = await lastOwnTurn(session);
  if (!last) return "There is nothing to undo.";
  const changes = await session.changes({ sinceTurn: last.turnId });
  const { writes, conflicts } = await session.rewind({ beforeTurn: last.turnId, files: true });
  const restored = changes.filter(({ path }) => !conflicts.includes(path));
  const section = (title: string, lines: string[]) =>
    lines.length ? [title, ...lines.map((line) => `  ${line}`)] : [];
  return [
    `Took back "${oneLine(last.typed, 60)}".${changes.length ? "" : " It changed no files."}`,
    ...restored.map(({ path, status }) => `  ${UNDONE[status]} ${oneLine(path, 400)}`),
    ...section(
      "These have been changed since, and are left as they are:",
      conflicts.map((path) => oneLine(path, 400)),
    ),
    ...section(
      "If these calls did more than change files, that is not undone:",
      writes.map(({ tool, args }) => oneLine(`${tool} ${args.command ?? JSON.stringify(args)}`, 200)),
    ),
  ].join("\n");
}

/** What the session has changed, or with `onlyLast` its last turn. */
export async function describeChanges(session: Session, onlyLast: boolean, style: Style): Promise<string[]> {
  const last = await lastOwnTurn(session);
  const changes = last ? await session.changes({ sinceTurn: onlyLast ? last.turnId : undefined }) : [];
  if (!changes.length) return [`${onlyLast ? "The last turn" : "This session"} has changed no files.`];
  return changes
    .flatMap(({ path, status, before, after }) => {
      const isText = before !== undefined && after !== undefined;
      const lines = isText ? diffLines({ before, after }, style) : [style.dim("It is large, or not text.")];
      const name = escapeControls(path).replaceAll("\n", "\\n");
      return ["", `${style.bold(name)} ${style.dim(`(${status})`)}`, ...lines.map((line) => `  ${line}`)];
    })
    .slice(1);
}
