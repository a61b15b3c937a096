import type { Answer, InputRequest, Permissions } from "../../core/permissions.ts";
import type { Workspace } from "../../core/workspace.ts";
import { escapeControls } from "../terminal-text.ts";
import { alwaysPattern } from "./always.ts";
import { diffLines, patchLines, previewEdit, readForDiff } from "./diff.ts";
import type { Style } from "./style.ts";

export interface Choice {
  key: string;
  label: string;
  /** Either the answer itself, or a prompt for text and a function that turns the text into the answer. */
  gives: Answer | Typed;
}

export interface Typed {
  ask: string;
  answer(text: string): Answer;
}

const reason: Typed = { ask: "Say what to do instead", answer: (text) => ({ decision: "deny", reason: text }) };
const result = (ask: string): Typed => ({ ask, answer: (text) => ({ result: text }) });

/** The keys that answer each kind of request. A kind with no keys is answered by typing. */
export const ANSWERS: Record<InputRequest["kind"], { title: string; choices: Choice[]; typed: Typed }> = {
  approval: {
    title: "Allow %?",
    choices: [
      { key: "y", label: "yes", gives: { decision: "approve" } },
      { key: "a", label: "always, in this session", gives: { decision: "approve", remember: true } },
      { key: "n", label: "no", gives: { decision: "deny" } },
      { key: "e", label: "no, and explain", gives: reason },
    ],
    typed: reason,
  },
  uncertain: {
    title: "% was cut off, and may have happened",
    choices: [
      { key: "r", label: "run it again", gives: { decision: "approve" } },
      { key: "d", label: "it did happen", gives: result("Say what came of it") },
      { key: "n", label: "cannot tell", gives: { decision: "deny" } },
    ],
    typed: reason,
  },
  authorization: {
    title: "Open this link to sign in, and % goes on",
    choices: [{ key: "n", label: "do not sign in", gives: { decision: "deny" } }],
    typed: reason,
  },
  question: { title: "The agent asks", choices: [], typed: result("Your answer") },
  external: { title: "% runs elsewhere", choices: [], typed: result("Its result") },
};

/** The keys that answer this request. For a command, "always" says what it would allow. */
export function choicesFor(request: InputRequest, permissions: Permissions = {}): Choice[] {
  const { choices } = ANSWERS[request.kind];
  if (request.kind !== "approval" || request.tool !== "execute") return choices;
  const pattern = alwaysPattern(request, permissions);
  const always: Choice = {
    key: "a",
    label: `always: ${pattern ?? "this command"}`,
    gives: { decision: "approve", remember: pattern ? `execute(${pattern})` : true },
  };
  return choices.map((choice) => (choice.key === always.key ? always : choice));
}

export function choicesText({ kind }: InputRequest, choices: Choice[], style: Style): string {
  const keys = choices.map(({ key, label }) => `${style.bold(`[${key}]`)} ${label}`);
  return keys.join("  ") || `${ANSWERS[kind].typed.ask}:`;
}

const linesOf = (text: string) => escapeControls(text.replaceAll("\r\n", "\n")).split("\n");

/** Every argument is shown whole: this is what the person agrees to. */
export async function describeRequest(
  { kind, tool, args, by }: InputRequest,
  workspace: () => Workspace,
  style: Style,
): Promise<string[]> {
  const rest = { ...args };
  const take = (name: string): string => {
    delete rest[name];
    return args[name];
  };
  const has = (...names: string[]) => names.every((name) => typeof args[name] === "string");
  let body: string[] = [];
  if (tool === "execute" && has("command")) {
    body = escapeControls(take("command"))
      .split("\n")
      .map((line, index) => `${index ? " " : "$"} ${style.bold(line)}`);
  } else if (tool === "edit_file" && has("path", "old_string", "new_string")) {
    const edit = { ...args, old_string: take("old_string"), new_string: take("new_string") };
    body = diffLines(previewEdit(edit, await readForDiff(workspace(), args.path)), style);
  } else if (tool === "write_file" && has("path", "content")) {
    const before = await readForDiff(workspace(), args.path);
    body = diffLines({ before: before ?? "", after: take("content") }, style);
    if (before === undefined) body.unshift(style.yellow("What the file holds cannot be shown, and is replaced."));
  } else if (tool === "apply_patch" && has("patch")) {
    body = patchLines(take("patch"), style);
  } else if (kind === "question" && has("question")) {
    body = linesOf(take("question"));
  }
  const others = Object.entries(rest).flatMap(([name, value]) =>
    linesOf(`${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`),
  );
  if (by) body.push(style.dim(escapeControls(`Only someone else, with the role ${by.join(" or ")}, can approve it.`)));
  const title = ANSWERS[kind].title.split("%").join(escapeControls(tool));
  return ["", style.yellow(style.bold(`? ${title}`)), ...[...others, ...body].map((line) => `  ${line}`)];
}
