import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { BelayError, messageOf } from "../../core/errors.ts";
import { isRecord, toJson } from "../../core/json.ts";
import type { Path } from "../../lib/check.ts";
import { decodeText } from "../../lib/encoding.ts";

const MAX_BYTES = 2 ** 20;

export interface ConfigFile {
  /** The path to show in messages: relative if the file is under the working folder. */
  name: string;
  folder: string;
  tree: Record<string, unknown>;
  /** How many steps of `path` the file has, and the line of the last. */
  find(path: Path): { depth: number; line: number };
}

const fileIn = (folder: string) => ["belay.yaml", "belay.yml"].map((name) => join(folder, name)).find(existsSync);

const wrong = (message: string) => new BelayError("invalid_config", message);

/**
 * Reads the file or folder that `given` names, or else the working folder's file if it has one. `expected` says what
 * the file must hold, for the error.
 */
export async function readConfigFile(
  given: string | undefined,
  expected = 'settings, such as "model: deepseek:deepseek-flash"',
): Promise<ConfigFile | undefined> {
  let path = given ? resolve(given) : fileIn(process.cwd());
  if (!path) return undefined;
  let bytes: Buffer;
  try {
    if ((await stat(path)).isDirectory()) path = fileIn(path) ?? join(path, "belay.yaml");
    if ((await stat(path)).size > MAX_BYTES) throw new Error("it is over 1 MB");
    bytes = await readFile(path);
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw wrong(missing ? `There is no ${path}. belay init writes one.` : `Cannot read ${path}: ${messageOf(error)}`);
  }
  const nearby = relative(process.cwd(), path);
  const name = nearby.startsWith("..") ? path : nearby;
  return {
    name,
    folder: dirname(path),
    ...(await parse(name, (await decodeText(bytes)).text.replace(/\r\n?/g, "\n"), expected)),
  };
}

/** Mistakes that come from editors, input methods and pasting. The YAML parser's own errors for them are misleading. */
const TYPING_MISTAKES: [RegExp, string][] = [
  [/^[\s-]*[\w-]+：/, "The colon is full-width: write : and a space"],
  [/^ *[\u00a0\u3000]|^[\s-]*[\w-]+:[\u00a0\u3000]/, "This line has a no-break or full-width space: retype its spaces"],
  [/^ *\t/, "Tabs cannot indent YAML: use spaces"],
  [/^```/, "This is a Markdown fence: remove it"],
];

const findTypingMistakes = (text: string) =>
  text.split("\n").flatMap((line, index) => {
    const said = TYPING_MISTAKES.find(([pattern]) => pattern.test(line))?.[1];
    return said ? [{ line: index + 1, said }] : [];
  });

async function parse(name: string, text: string, expected: string): Promise<Pick<ConfigFile, "tree" | "find">> {
  const { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } = await import("yaml");
  const lineCounter = new LineCounter();
  // A pretty error quotes the line, which may hold a key.
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, logLevel: "error" });
  const lineAt = (offset = 0) => Math.max(1, lineCounter.linePos(offset).line);
  const faults = [...document.errors, ...document.warnings].map(({ pos, message, code }) => ({
    line: lineAt(pos[0]),
    said: code === "MULTIPLE_DOCS" ? "A second document starts here: remove this ---" : message.replace(/: .*/s, ""),
  }));
  // A tab inside a block of text is valid, so report a mistake only if the parser failed near it.
  const isNearError = (line: number) =>
    isScalar(document.contents) || faults.some((fault) => Math.abs(fault.line - line) <= 1);
  const mistakes = findTypingMistakes(text).filter(({ line }) => isNearError(line));
  const listed = (mistakes.length ? mistakes : faults).map(({ line, said }) => `\n  ${name}:${line}: ${said}`);
  if (listed.length) throw wrong(`${name} is not valid YAML:${[...new Set(listed)].slice(0, 20).join("")}`);
  let tree: unknown;
  try {
    tree = toJson(document.toJS()) ?? {};
  } catch (error) {
    throw wrong(`${name} is not valid YAML: ${messageOf(error).split("\n")[0]}`);
  }
  if (!isRecord(tree)) throw wrong(`${name} must hold ${expected}.`);

  function find(path: Path) {
    let node: unknown = document.contents;
    let found = { depth: 0, line: 1 };
    for (const step of path) {
      if (isAlias(node)) node = node.resolve(document);
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
      const marker = isSeq(node) && typeof step === "number" ? node.items[step] : pair?.key;
      if (!isNode(marker)) break;
      found = { depth: found.depth + 1, line: lineAt(marker.range?.[0]) };
      node = pair ? pair.value : marker;
    }
    return found;
  }

  return { tree, find };
}
