import type { ToolCall } from "../../core/message.ts";
import { failurePrefix } from "../../engine/tools/results.ts";
import { count } from "../tables.ts";
import { oneLine, stripControls } from "../terminal-text.ts";
import { diffLines, editedPaths, patchLines, previewEdit } from "./diff.ts";
import type { CallDetails } from "./plugins.ts";
import { foldLines, hangingIndent, type Style, truncate, wrap } from "./style.ts";

export interface FinishedCall extends Pick<ToolCall, "name" | "args">, CallDetails {
  result: string;
  isError?: boolean;
}

/** The lines below a call's name. `all` is set if `shown` leaves something out. */
export interface ResultView {
  shown: string[];
  all?(): string[];
}

/** How many lines are shown before Ctrl-O is pressed. */
const ROWS = { output: 5, failure: 12, typed: 100, diff: 24 };

/** More than any screen shows, and little enough to measure quickly. */
const MAX_LINE_CHARS = 2000;

export function callText(call: Pick<ToolCall, "name" | "args">, style: Style): string {
  return `${style.bold(oneLine(call.name, 80))} ${oneLine(subjectOf(call), 200)}`.trimEnd();
}

function subjectOf({ name, args }: Pick<ToolCall, "name" | "args">): string {
  if (name === "todo_write") return "";
  if (name === "apply_patch" && args.patch) return editedPaths({ name, args }).join(", ");
  if (name === "execute" && args.command) return args.cwd ? `${args.command} (in ${args.cwd})` : String(args.command);
  if (typeof args.path === "string" && !args.pattern) return args.path;
  if (typeof args.pattern === "string") return [args.pattern, args.path, args.glob].filter(Boolean).join(", ");
  const values = Object.values(args).map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  return values.join(", ");
}

/** The lines that a terminal would be left with: a progress bar writes over its own line after each `\r`. */
function outputLines(text: string): string[] {
  return text
    .trimEnd()
    .split("\n")
    .map((line) => stripControls(line.trimEnd().split("\r").at(-1)!).replaceAll("\t", "    "));
}

/** The first or last `rows` of `lines`, each on one row of the screen. */
function excerpt(lines: string[], keep: "first" | "last", rows: number, width: number, style: Style): ResultView {
  const kept = keep === "first" ? lines.slice(0, rows) : lines.slice(-rows);
  const fitted = kept.map((line) => truncate(line.slice(0, MAX_LINE_CHARS), width));
  const hidden = lines.length - kept.length;
  if (!hidden && fitted.every((line, index) => line === kept[index])) return { shown: fitted };
  const rest = hidden
    ? `${count(hidden)} ${keep === "first" ? "more" : "earlier"} line${hidden > 1 ? "s" : ""} · `
    : "";
  const notice = style.dim(`… ${rest}Ctrl-O shows all`);
  return { shown: keep === "last" && hidden ? [notice, ...fitted] : [...fitted, notice], all: () => lines };
}

function commandView({ output, result, isError, isTyped }: FinishedCall, width: number, style: Style): ResultView {
  const lines = outputLines((output ?? result).replace(failurePrefix("execute"), ""));
  // The last line of a failure says how it ended.
  if (isError) lines.push(style.red(lines.pop()!));
  const rows = isError ? ROWS.failure : ROWS.output;
  const view = excerpt(lines, "last", isTyped ? ROWS.typed : rows, width, style);
  return isError || isTyped ? view : { ...view, shown: view.shown.map(style.dim) };
}

/** A call from before this process has no `changes`, so its arguments are shown. */
function editLines({ name, args, changes }: FinishedCall, style: Style): string[] {
  if (changes) {
    const heading = (path: string) => (name === "apply_patch" ? [style.bold(oneLine(path, 400))] : []);
    return changes.flatMap((change) => [...heading(change.path), ...diffLines(change, style)]);
  }
  const has = (...names: string[]) => names.every((each) => typeof args[each] === "string");
  if (name === "apply_patch" && has("patch")) return patchLines(args.patch, style);
  return name === "edit_file" && has("old_string", "new_string") ? diffLines(previewEdit(args), style) : [];
}

function todoLines(todos: { content: unknown; status: unknown }[], width: number, style: Style): string[] {
  return todos.flatMap(({ content, status }) => {
    const text = wrap(oneLine(String(content), 400), width - 4);
    if (status === "completed") return hangingIndent(style.green("[x] "), text.map(style.dim));
    return status === "in_progress"
      ? hangingIndent(style.cyan("[>] "), text.map(style.bold))
      : hangingIndent("[ ] ", text);
  });
}

function gistView({ result, isError }: FinishedCall, width: number, style: Style): ResultView {
  const gist = oneLine(result, 400);
  if (!gist) return { shown: [] };
  const lines = result.trim().split("\n").length;
  const tally = lines > 1 ? ` (${count(lines)} lines)` : "";
  const fitted = truncate(gist, width - tally.length);
  const shown = [(isError ? style.red : style.dim)(fitted + tally)];
  return isError && (tally || fitted !== gist) ? { shown, all: () => outputLines(result) } : { shown };
}

/** What is shown of a finished call: a command's last lines, an edit's diff, the todo list, or else one line. */
export function resultView(call: FinishedCall, width: number, style: Style): ResultView {
  const { name, args, isError } = call;
  if (name === "execute") return commandView(call, width, style);
  if (isError) return gistView(call, width, style);
  if (name === "todo_write" && Array.isArray(args.todos)) return { shown: todoLines(args.todos, width, style) };
  const diff = editLines(call, style);
  return diff.length ? excerpt(foldLines(diff, width), "first", ROWS.diff, width, style) : gistView(call, width, style);
}
