import { structuredPatch } from "diff";
import type { ToolCall } from "../../core/message.ts";
import type { Workspace } from "../../core/workspace.ts";
import { namedPaths } from "../../plugins/checkpoints/named-paths.ts";
import { escapeControls } from "../terminal-text.ts";
import type { Style } from "./style.ts";

/** A file's text before and after a change. It is empty on the side where there is no file. */
export interface TextChange {
  path: string;
  before: string;
  after: string;
}

type Call = Pick<ToolCall, "name" | "args">;

const MAX_FILE_BYTES = 2 * 2 ** 20;

const withLf = (text: string) => text.replaceAll("\r\n", "\n");
const linesOf = (text: string) => (text ? withLf(text).replace(/\n$/, "").split("\n") : []);

function paint(line: string, style: Style): string {
  const colour = { "+": style.green, "-": style.red, "*": style.bold }[line[0]!] ?? style.dim;
  return colour(escapeControls(line).replaceAll("\t", "    "));
}

/** The changed lines, with two lines around them. A part that is not at the top says where it starts. */
export function diffLines({ before, after }: Omit<TextChange, "path">, style: Style): string[] {
  const ended = (text: string) => text && `${linesOf(text).join("\n")}\n`;
  const patch = structuredPatch("", "", ended(before), ended(after), "", "", { context: 2, maxEditLength: 2000 });
  const replaced = () => [...linesOf(before).map((line) => `-${line}`), ...linesOf(after).map((line) => `+${line}`)];
  return (patch?.hunks ?? [{ newStart: 1, lines: replaced() }]).flatMap(({ newStart, lines }) => [
    ...(newStart > 1 ? [style.cyan(`⋮ line ${newStart}`)] : []),
    ...lines.map((line) => paint(`${line[0]} ${line.slice(1)}`, style)),
  ]);
}

/** The text of an `apply_patch`, which is a diff already. */
export const patchLines = (patch: string, style: Style): string[] => linesOf(patch).map((line) => paint(line, style));

/** The files that a call of `write_file`, `edit_file` or `apply_patch` names. */
export const editedPaths = ({ name, args }: Call): string[] => [...new Set(namedPaths(name, args))];

/** A file's text: empty if there is no such file, and `undefined` if it cannot be shown. */
export async function readForDiff(workspace: Workspace, path: string): Promise<string | undefined> {
  try {
    const files = workspace.project ?? workspace;
    const info = await files.stat(path);
    if (!info) return "";
    return info.size > MAX_FILE_BYTES ? undefined : await files.read(path);
  } catch {
    return undefined;
  }
}

/** What an `edit_file` would do: to the whole `file` if its text is there, or else to that text alone. */
export function previewEdit(
  { old_string, new_string, replace_all }: Call["args"],
  file = "",
): Omit<TextChange, "path"> {
  const [before, removed, added] = [withLf(file), withLf(old_string), withLf(new_string)];
  const pieces = removed ? before.split(removed) : [];
  const applies = pieces.length === 2 || (pieces.length > 2 && replace_all);
  return applies ? { before, after: pieces.join(added) } : { before: removed, after: added };
}
