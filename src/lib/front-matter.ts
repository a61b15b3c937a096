import { isRecord } from "../core/json.ts";

// People write front matter by hand, and much of it is not YAML. So each entry is read by itself: as YAML where it
// looks like YAML and parses, and otherwise as the text that it is.

export interface FrontMatter {
  /** Keys are in lower case. Of two entries with one key, the first holds. */
  fields: Record<string, unknown>;
  body: string;
}

interface Entry {
  key: string;
  /** What follows the colon, then the lines that continue it. */
  lines: string[];
  line: number;
}

const MAX_HEADER = 64 * 1024;
const FENCE = /^(?:-{3,}|\.{3})\s*$/;
const KEY = /^(["']?)([A-Za-z_][\w.-]*)\1[ \t]*[:：](?!\/\/)/;
/** These hold prose, even when it looks like a list, a map or a number. */
const PROSE = new Set(["name", "description", "when_to_use", "argument-hint"]);

/** Splits a Markdown file, whose front matter is optional. Throws an error that names the line if that is broken. */
export async function readFrontMatter(source: string): Promise<FrontMatter> {
  if (source.includes("\0")) throw new Error("it is not a text file; save it as UTF-8");
  const text = source.replace(/^\ufeff+/, "").replace(/\r{0,2}\n|\r/g, "\n");
  const lines = text.split("\n");
  const open = lines.findIndex((line) => line.trim() !== "");
  if (!/^-{3,}$/.test(lines[open]?.trim() ?? "")) return { fields: {}, body: text.trim() };

  const indent = lines[open]!.search(/\S/);
  const close = lines.findIndex((line, index) => index > open && FENCE.test(dedent(line, indent)));
  if (close < 0) throw new Error(`the front matter that opens on line ${open + 1} needs a closing line of ---`);
  const header = lines.slice(open + 1, close);
  if (header.join("\n").length > MAX_HEADER) throw new Error("the front matter is over 64 KB; move text to the body");

  const fields = new Map<string, unknown>();
  for (const entry of entriesOf(header, open + 2)) {
    if (!fields.has(entry.key)) fields.set(entry.key, await readValue(entry));
  }
  const body = lines.slice(close + 1).join("\n");
  return { fields: Object.fromEntries(fields), body: body.trim() };
}

function dedent(line: string, indent: number): string {
  return line.slice(0, indent).trimStart() + line.slice(indent);
}

function entriesOf(header: string[], firstLine: number): Entry[] {
  const indent = header.find((line) => KEY.test(line.trimStart()))?.search(/\S/) ?? 0;
  const entries: Entry[] = [];
  for (const [index, indented] of header.entries()) {
    const line = dedent(indented, indent);
    const match = KEY.exec(line);
    if (match) {
      entries.push({ key: match[2]!.toLowerCase(), lines: [line.slice(match[0].length)], line: firstLine + index });
    } else if (line.startsWith("#")) continue;
    else if (entries.length)
      entries.at(-1)!.lines.push(line.replace(/^[\t\u00a0\u3000]+/, (run) => "  ".repeat(run.length)));
    else if (line.trim()) throw new Error(`line ${firstLine + index} of the front matter should be "key: value"`);
  }
  return entries;
}

async function readValue({ key, lines, line }: Entry): Promise<unknown> {
  // "#12" is text; only "# " starts a comment.
  const bare = lines.map((each) => each.replace(/(^|\s)#(\s.*)?$/, "").trim());
  const text = bare.filter(Boolean).join(" ");
  if (text === "") return undefined;

  if (bare[0] === "" || /^["'[{|>]/.test(text)) {
    const parsed = await parseYaml(lines);
    if (parsed !== undefined && (typeof parsed === "string" || !PROSE.has(key))) return parsed;
    if (/^(\[[^\]]*|\{[^}]*)$/.test(text)) throw new Error(`the ${text[0]} of ${key} on line ${line} is never closed`);
    return text.replace(/^[|>][+-]?\s+/, "").replace(/^(["'])(.*)\1$/, "$2");
  }
  const plain = text.replace(/^[“‘]([^“‘]*)[”’]$/, "$1");
  if (PROSE.has(key)) return plain;
  if (/^(true|false)$/i.test(plain)) return plain.toLowerCase() === "true";
  if (/^(null|~)$/i.test(plain)) return undefined;
  return /^-?\d+(\.\d+)?$/.test(plain) ? Number(plain) : plain;
}

async function parseYaml([first, ...rest]: string[]): Promise<unknown> {
  const { parse } = await import("yaml");
  try {
    const indented = rest.map((line) => `  ${line}`);
    return parse([`value: ${first!.trim()}`, ...indented].join("\n"), { logLevel: "error" }).value;
  } catch {
    return undefined;
  }
}

/** A field as one line of text, or `undefined` if it is missing, blank or no text. */
export function textField(value: unknown): string | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  return String(value).replace(/\s+/g, " ").trim() || undefined;
}

export function flagField(value: unknown): boolean {
  return /^(true|yes|on|1|allow|ask)$/i.test(String(value));
}

/**
 * Names written as a list, as text with commas or spaces, or as a map to true and false. `Bash(git add:*)` stays one
 * name. Only a map switches names `off`.
 */
export function namesField(value: unknown): { on: string[]; off: string[] } {
  if (isRecord(value)) {
    const names = Object.keys(value);
    return { on: names.filter((name) => flagField(value[name])), off: names.filter((name) => !flagField(value[name])) };
  }
  const text = [value].flat().map(textField).join(",");
  return { on: text.match(/(?:[^\s,;，、()[\]"']|\([^()]*\))+/g) ?? [], off: [] };
}
