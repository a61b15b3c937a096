import { parseExactJson } from "../../lib/exact-json.ts";
import type { ProviderJson } from "../http/wire.ts";

const FIELDS = ["content", "reasoning_content", "reasoning"];
const STRING_VALUE = /\s*:\s*("(?:[^"\\]|\\.)*")/y;
/** Some servers put a counter or padding in each chunk, and then no pattern is worth looking for. */
const MAX_MISSES = 8;
const MAX_CHUNK = 4096;

interface Pattern {
  before: string;
  after: string;
  chunk: ProviderJson;
  field: string;
}

/**
 * `JSON.parse` for the chunks of one stream, where it would be half of a delta's cost. Most chunks differ from the last
 * only in their text, so only that is parsed, into the last one's object: a result is good until the next call.
 */
export function createChunkParser(): (json: string) => ProviderJson {
  let pattern: Pattern | undefined;
  let misses = 0;
  return (json) => {
    const text = pattern && textIn(json, pattern);
    if (pattern && text !== undefined) {
      misses = 0;
      pattern.chunk.choices[0].delta[pattern.field] = text;
      return pattern.chunk;
    }
    const chunk = parseExactJson(json);
    if (pattern) misses++;
    pattern = misses < MAX_MISSES ? patternOf(json, chunk) : undefined;
    return chunk;
  };
}

function textIn(json: string, { before, after }: Pattern): string | undefined {
  const end = json.length - after.length;
  if (json.slice(0, before.length) !== before || json.slice(end) !== after) return undefined;
  try {
    const value = JSON.parse(json.slice(before.length, end));
    return typeof value === "string" ? value : undefined;
  } catch {
    return undefined;
  }
}

function patternOf(json: string, chunk: ProviderJson): Pattern | undefined {
  const delta = chunk?.choices?.[0]?.delta;
  // The reader keeps and changes reasoning details, so their chunk cannot be used twice.
  if (!delta || delta.reasoning_details || json.length > MAX_CHUNK) return undefined;
  const field = FIELDS.find((name) => delta[name] && typeof delta[name] === "string");
  const key = `"${field}"`;
  const at = json.indexOf(key);
  if (!field || at < 0 || json.includes(key, at + 1)) return undefined;
  STRING_VALUE.lastIndex = at + key.length;
  const value = STRING_VALUE.exec(json)?.[1];
  const end = STRING_VALUE.lastIndex;
  return value ? { before: json.slice(0, end - value.length), after: json.slice(end), chunk, field } : undefined;
}
