import type { Environment } from "../../core/workspace.ts";
import { foldersAbove } from "../../environments/paths.ts";
import { stripControls } from "../terminal-text.ts";

const MAX_FILES = 50_000;
const MENTION_START = /(?<![\w@])@("[^"\n]*|[^\s"@]*)$/;

export interface Completions {
  /** The end of the text that a choice replaces. */
  typed: string;
  choices: string[];
}

export interface Completer {
  /** What the word before the cursor can become: a command, or a file after `@`. */
  suggest(beforeCursor: string): Completions;
  /** Resolves when the files have been listed. */
  ready(): Promise<void>;
}

/** What Tab puts in place of the typed word: the only choice, or else as much as all the choices share. */
export function completionOf({ typed, choices }: Completions): string | undefined {
  const [first] = choices;
  if (!first) return undefined;
  if (choices.length === 1) return first.endsWith("/") ? first : `${first} `;
  const characters = [...first];
  while (!choices.every((choice) => choice.startsWith(characters.join("")))) characters.pop();
  const shared = characters.join("");
  if (shared.length > typed.length && shared.startsWith(typed)) return shared;
  // With nothing more to share, the first file is the best guess. A command is not guessed.
  return typed.startsWith("@") ? completionOf({ typed, choices: [first] }) : undefined;
}

/** As in a shell, the next step of each path that starts with `typed`; or else the paths whose name holds it. */
function matchingPaths(paths: string[], typed: string): string[] {
  const isNextStep = (path: string) => path.startsWith(typed) && /^[^/]+\/?$|^\/$/.test(path.slice(typed.length));
  const next = paths.filter((path) => isNextStep(path) || (path === typed && !path.endsWith("/")));
  if (next.length) return next.sort();
  const wanted = typed.toLowerCase();
  return paths.filter((path) => path.toLowerCase().includes(wanted)).sort((a, b) => a.length - b.length);
}

function asMention(path: string): string {
  if (!/[\s@]/.test(path)) return `@${path}`;
  return path.endsWith("/") ? `@"${path}` : `@"${path}"`;
}

export function createCompleter(commands: string[], files: () => Environment, changed: () => void): Completer {
  let paths: string[] = [];
  let listing: Promise<void> | undefined;
  let last: { text: string; completions: Completions } | undefined;

  async function list() {
    const found = await files().glob("**/*", { limit: MAX_FILES });
    const typable = found.filter((path) => stripControls(path) === path && !/["\n\t]/.test(path));
    const folders = new Set(typable.flatMap(foldersAbove));
    paths = [...typable, ...[...folders].map((folder) => `${folder}/`)];
    last = undefined;
    changed();
  }

  function suggest(text: string): Completions {
    const mention = MENTION_START.exec(text.slice(-1000));
    // The files are listed again for each mention, since a turn may have made some. Without a list, nothing is offered.
    listing = mention ? (listing ?? list().catch(() => {})) : undefined;
    if (!mention)
      return { typed: text, choices: /^\/\w*$/.test(text) ? commands.filter((name) => name.startsWith(text)) : [] };
    return { typed: mention[0], choices: matchingPaths(paths, mention[1]!.replace(/^"/, "")).map(asMention) };
  }

  return {
    suggest(text) {
      if (last?.text !== text) last = { text, completions: suggest(text) };
      return last.completions;
    },
    ready: async () => listing,
  };
}
