import { type Command, forEachChild, parse, type Redirect, type SyntaxNode } from "unbash";
import type { Subject } from "../../kit.ts";

/**
 * Syntax that only runs the simple commands written in it. Any other syntax is opaque: rules cannot tell what it does.
 */
const TRANSPARENT = new Set<SyntaxNode["type"]>([
  ...(["Script", "Statement", "CompoundList", "Pipeline", "AndOr", "Negation", "Time", "Command"] as const),
  ...(["Subshell", "BraceGroup", "If", "Elif", "While", "Redirected", "Assignment", "FileDescriptor"] as const),
  ...(["Word", "Literal", "Glob", "SingleQuoted", "DoubleQuoted", "AnsiCQuoted", "BraceExpansion"] as const),
  ...(["SimpleExpansion", "HereString", "HereDoc", "HereDocDelimiter", "HereDocBody"] as const),
]);
/** These run one of their arguments as a program. */
const WRAPPERS =
  /^(env|sudo|doas|runuser|nohup|time|nice|ionice|timeout|xargs|command|builtin|exec|stdbuf|setsid|flock|chroot|busybox|watch|find)$/;
/** These run one of their arguments, or their input, as a command line. */
const SHELLS = /^((ba|da|z|k|a)?sh|su|eval|trap|watch|env|flock)$/;
const MAX_NESTING = 4;
const MAX_WRAPPED_WORDS = 32;

/** Whether a redirection touches no file: it goes to /dev/null, or to another file descriptor. */
const touchesNoFile = ({ operator, target }: Redirect) =>
  target?.text === "/dev/null" || (operator.endsWith("&") && /^(\d+|-)$/.test(target?.text ?? ""));

function isTransparent(node: SyntaxNode): boolean {
  if (node.type === "Script") return !node.errors?.length;
  if (node.type === "Redirect") return touchesNoFile(node);
  if (node.type === "ParameterExpansion") return !node.operation && !node.prefix && !node.index;
  if (node.type === "Assignment") return !node.index;
  return TRANSPARENT.has(node.type);
}

function parseCommands(line: string): { commands: Command[]; opaque: boolean } {
  const found = { commands: [] as Command[], opaque: false };
  function visit(node: SyntaxNode): void {
    if (node.type === "Command") found.commands.push(node);
    found.opaque ||= !isTransparent(node);
    forEachChild(node, visit);
  }
  visit(parse(line));
  return found;
}

/** The command as written, with its assignments and without its redirections. */
function commandText({ prefix, name, args }: Command): string {
  const assignments = prefix.filter((each) => each.type === "Assignment");
  return [...assignments, ...(name ? [name] : []), ...args].map((word) => word.text).join(" ");
}

const programName = (word: string) => word.slice(word.lastIndexOf("/") + 1);

/**
 * Other forms of a command, for rules to match: without quotes, without the program's folder, without a wrapper such as
 * `sudo`, and the commands inside `sh -c`.
 */
function aliasesOf({ name, args, redirects }: Command, nesting: number): string[] {
  if (!name) return [];
  const words = [name, ...args].map((word) => (word.type === "Word" ? word.value : word.text));
  // Each wrapper has options of its own, so any later word may be the program.
  const starts = WRAPPERS.test(programName(name.value)) ? Math.min(words.length, MAX_WRAPPED_WORDS) : 1;
  const runs = Array.from({ length: starts }, (_, index) => [programName(words[index]!), ...words.slice(index + 1)]);
  const found = [words.join(" "), ...runs.map((run) => run.join(" "))];

  const shell = runs.find(([program]) => SHELLS.test(program!));
  if (!shell || nesting >= MAX_NESTING) return found;
  const input = redirects.map((redirect) => {
    if (redirect.type === "HereDoc") return redirect.body.text;
    return redirect.type === "HereString" ? redirect.target?.value : "";
  });
  const [program, ...shellArgs] = shell;
  const scripts = program === "eval" ? [shellArgs.join(" ")] : shellArgs;
  const lines = [...scripts, ...input];
  const inner = lines.flatMap((line) => (line ? parseCommands(line).commands : []));
  return [...found, ...inner.flatMap((command) => aliasesOf(command, nesting + 1))];
}

/** What permission rules see of a command line. */
export function commandSubject(line: string): Subject {
  const { commands, opaque } = parseCommands(line);
  const texts = commands.map(commandText).filter(Boolean);
  const aliases = new Set([line.trim(), ...commands.flatMap((command) => aliasesOf(command, 0))]);
  for (const text of texts) aliases.delete(text);
  return { texts: texts.length ? texts : [line], aliases: [...aliases], opaque: opaque || !texts.length };
}
