import type { Node, ParseError } from "jsonc-parser";
import { BelayError } from "../core/errors.ts";
import { isRecord } from "../core/json.ts";
import type { Files } from "../core/workspace.ts";
import { closestName } from "./check.ts";
import { readTextFile } from "./text-files.ts";
import { createVersionCache } from "./version-cache.ts";

export interface ToolsFile {
  allow: string[];
  deny: string[];
  /** As written: one wrong entry is a warning where servers start, and costs the others nothing. */
  mcpServers: Record<string, unknown>;
  /** Top-level keys that mean nothing here. */
  ignored: string[];
}

const PATH = "tools.json";
const KEYS = ["allow", "deny", "mcpServers"];
const MAX_BYTES = 1024 * 1024;
const MAX_CACHED = 1000;

/** Throws `invalid_config` with `label` and the line. The message quotes no value, since the file may hold secrets. */
export async function parseToolsFile(
  source: string,
  label: string = PATH,
  advice = "Fix the file; the next turn reads it again.",
): Promise<ToolsFile> {
  const { parseTree, getNodeValue, printParseErrorCode } = await import("jsonc-parser");
  const text = source.replace(/^\ufeff+/, "");
  const broken = (offset: number, why: string) => {
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    const where = `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
    return new BelayError("invalid_config", `${label}, ${where}: ${why}. ${advice}`);
  };

  const errors: ParseError[] = [];
  let root: Node | undefined;
  try {
    root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    throw broken(0, "it is nested too deeply");
  }
  if (errors[0]) {
    const { offset, error } = errors[0];
    throw broken(offset, explain(printParseErrorCode(error), text[offset] ?? ""));
  }

  const file: ToolsFile = { allow: [], deny: [], mcpServers: {}, ignored: [] };
  if (!root) return file;
  if (root.type !== "object") throw broken(root.offset, 'it must be an object, such as { "deny": ["execute"] }');

  const seen = new Set<string>();
  for (const property of root.children ?? []) {
    const [keyNode, valueNode] = property.children as [Node, Node];
    const written: string = keyNode.value;
    if (isNote(written)) continue;
    const key = KEYS.find((known) => known.toLowerCase() === written.toLowerCase().replace(/[\s_-]/g, ""));
    if (!key) {
      // A misspelt "deny" must not pass for a file that denies nothing.
      const meant = closestName(written, KEYS) ?? KEYS.find((known) => written.toLowerCase().startsWith(known));
      if (meant) throw broken(keyNode.offset, `"${written}" is not a known key; did you mean "${meant}"`);
      file.ignored.push(written);
      continue;
    }
    if (seen.has(key)) throw broken(keyNode.offset, `"${key}" appears twice; join the two`);
    seen.add(key);

    const value = withoutNotes(getNodeValue(valueNode));
    if (value === null) continue;
    if (key === "mcpServers") {
      if (!isRecord(value)) throw broken(valueNode.offset, '"mcpServers" must be an object with a key for each server');
      file.mcpServers = value;
    } else {
      const names = [value].flat();
      if (!names.every((name) => typeof name === "string")) {
        throw broken(valueNode.offset, `"${key}" must be a list of tool names`);
      }
      const listed = names.filter((name) => !isNote(name)).flatMap((name) => name.normalize("NFKC").split(","));
      if (listed.some((name) => name.includes("("))) {
        throw broken(valueNode.offset, `"${key}" takes tool names; a rule with a (pattern) belongs in permissions`);
      }
      file[key as "allow" | "deny"] = listed.map((name) => name.trim()).filter(Boolean);
    }
  }
  return file;
}

function explain(code: string, found: string): string {
  if (/['“”‘’]/.test(found)) return 'text must be in straight double quotes (")';
  if (/[，：]/.test(found)) return `${found} must be the ASCII mark`;
  if (code === "InvalidEscapeCharacter") return "a backslash must be doubled (\\\\)";
  return `it is not valid JSON (${code.replace(/\B[A-Z]/g, " $&").toLowerCase()})`;
}

function isNote(key: string): boolean {
  return /^\s*(\/\/|#)|^[_$](comment|schema)/.test(key);
}

function withoutNotes(value: unknown): unknown {
  if (!isRecord(value)) return value;
  const kept = Object.entries(value).filter(([key]) => !isNote(key));
  return Object.fromEntries(kept.map(([key, inner]) => [key, withoutNotes(inner)]));
}

/** Reads a folder's `tools.json`, and gives the same object until the file changes. `id` tells folders apart. */
export type ToolsFileReader = (files: Files, id: string) => Promise<ToolsFile | undefined>;

/**
 * `label` is the file's name in errors, and `path` names another file of the same format.
 *
 * @example
 * const readToolsFile = toolsFileReader();
 * const file = await readToolsFile(ctx.workspace.shared, "shared");
 */
export function toolsFileReader(label: string = PATH, path: string = PATH): ToolsFileReader {
  const cached = createVersionCache<ToolsFile>(MAX_CACHED);
  return async (files, id) => {
    const info = await files.stat(path);
    if (!info) return undefined;
    if (info.kind !== "file" || info.size > MAX_BYTES) {
      throw new BelayError("invalid_config", `${label} must be a file of at most 1 MB.`);
    }
    return cached(id, info.version, async () =>
      parseToolsFile(await readTextFile(files, path), label, path === PATH ? undefined : "Fix the file."),
    );
  };
}
