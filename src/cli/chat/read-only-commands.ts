import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";
import type { Permissions } from "../../core/permissions.ts";
import type { Environment } from "../../core/workspace.ts";
import { realPath } from "../../environments/local/confine.ts";
import { inside } from "../../environments/paths.ts";
import { restrictsReading } from "./restrictions.ts";

/**
 * Each program, with the options that it may have. None of them writes, runs a program, reads a list of files, goes
 * down into folders or waits for more.
 */
const PROGRAMS = new Map<string, { options: RegExp; takesNumber?: RegExp; startsWithPattern?: true }>([
  ["pwd", { options: /^-[LP]$/ }],
  ["ls", { options: /^-[1aAdFhlprSt]+$/ }],
  ["cat", { options: /^-[Abens]+$/ }],
  ["head", { options: /^-[nc]?\d+$/, takesNumber: /^-[nc]$/ }],
  ["tail", { options: /^-[nc]?\+?\d+$/, takesNumber: /^-[nc]$/ }],
  ["wc", { options: /^-[clmwL]+$/ }],
  ["grep", { options: /^-([cEFhHilnoqsvwx]+|[ABCm]\d+)$/, takesNumber: /^-[ABCm]$/, startsWithPattern: true }],
]);

const PLAIN_SYNTAX = new Set<SyntaxNode["type"]>(["Script", "Statement", "Pipeline", "AndOr"]);
/** A word that every shell takes as it is written: it has no glob, variable, substitution, `~` or brace. */
const LITERAL_WORD = /^(?:[\p{L}\p{N}_.,:+@/-]|'[^']*'|"(?:[^"$`\\]|\\[^"$`\\\n])*")+$/u;
const HARMLESS_REDIRECT = /^2>(&1|\s?\/dev\/null)$/;

/** The words of each command in the line, or `undefined` if the line does more than run them. */
function literalCommands(line: string): string[][] | undefined {
  const commands: string[][] = [];
  function addCommand({ prefix, name, args, redirects }: Command): boolean {
    if (!name || prefix.length) return false;
    if (!redirects.every(({ pos, end }) => HARMLESS_REDIRECT.test(line.slice(pos, end)))) return false;
    const words = [name, ...args].filter((word) => word.type === "Word").filter(({ text }) => LITERAL_WORD.test(text));
    commands.push(words.map(({ value }) => value));
    return words.length === args.length + 1;
  }
  function visit(node: SyntaxNode): boolean {
    if (node.type === "Command") return addCommand(node);
    let isPlain = PLAIN_SYNTAX.has(node.type) && !(node.type === "Statement" && node.background);
    forEachChild(node, (child) => {
      isPlain &&= visit(child);
    });
    return isPlain;
  }
  // Shells differ on where a control character or a comment ends a command.
  if (/\p{Cc}|(^|[\s;&|])#/u.test(line)) return undefined;
  const script = parse(line);
  return !script.errors?.length && visit(script) && commands.length ? commands : undefined;
}

/** The paths that a listed program is given, or `undefined` if it or one of its options is not listed. */
function pathsOf([name = "", ...args]: string[]): string[] | undefined {
  const program = PROGRAMS.get(name);
  if (!program) return undefined;
  const operands: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const word = args[index]!;
    // After an operand, some systems take an option for a file's name.
    if (word.startsWith("-") && operands.length) return undefined;
    if (!word.startsWith("-")) operands.push(word);
    else if (program.takesNumber?.test(word) && /^\+?\d+$/.test(args[index + 1] ?? "")) index++;
    else if (!program.options.test(word)) return undefined;
  }
  return operands.slice(program.startsWithPattern ? 1 : 0);
}

export interface CommandSite {
  project: Environment;
  /** The folder that the command runs in, from the top of the project. */
  cwd: string | undefined;
  /** The command's `PATH`. */
  searchPath: string;
  permissions: Permissions;
}

/** Whether the project has a program of this name on the `PATH`, as in `node_modules/.bin` under `npx`. */
function isShadowed(name: string, root: string, searchPath: string): boolean {
  return searchPath.split(delimiter).some((folder) => {
    if (!isAbsolute(folder)) return true;
    return existsSync(join(folder, name)) && inside(root, realPath(folder)) !== undefined;
  });
}

async function mayRead(path: string, root: string, { project, cwd = ".", permissions }: CommandSite) {
  // After a link, `..` leads somewhere else than the text says.
  if (`${cwd}/${path}`.split("/").includes("..")) return false;
  const written = resolve(root, cwd, path);
  const [spelled, real] = [inside(root, written), inside(root, realPath(written))];
  if (spelled === undefined || real === undefined || !project.locate) return false;
  // It rejects what the project hides, such as the store.
  await project.locate(real || ".");
  return ![permissions.deny, permissions.ask].some((rules) => restrictsReading(rules, real, spelled, root));
}

/** Whether the line only runs listed programs, on paths in the project that the file tools may read unasked. */
export async function onlyReads(line: string, site: CommandSite): Promise<boolean> {
  const root = site.project.folder;
  const commands = literalCommands(line);
  if (!root || !commands || process.platform === "win32") return false;
  try {
    for (const words of commands) {
      const paths = pathsOf(words);
      if (!paths || isShadowed(words[0]!, root, site.searchPath)) return false;
      for (const path of paths.length ? paths : ["."]) if (!(await mayRead(path, root, site))) return false;
    }
    return true;
  } catch {
    // A path that cannot be resolved is left to the person.
    return false;
  }
}
