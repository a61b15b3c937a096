import { FINDERS, type Finder, type Kind, mayHaveMatch, type Range, rangesOf, toHalfWidth } from "./kinds.ts";

export type Mask = (text: string) => string;

/** Runs a user's pattern on RE2, in linear time. One that RE2 lacks, such as a lookahead, stays native. */
async function finderFor(given: RegExp | string): Promise<Finder> {
  const native = new RegExp(given, typeof given === "string" ? "g" : `${given.flags.replace(/[gy]/g, "")}g`);
  const { RE2JS } = await import("re2js");
  try {
    const linear = RE2JS.compile(RE2JS.translateRegExp(native));
    return (text) => {
      const ranges: Range[] = [];
      for (const matcher = linear.matcher(text); matcher.find(); ) ranges.push([matcher.start(), matcher.end()]);
      return ranges;
    };
  } catch {
    return (text) => rangesOf(text, native);
  }
}

/** Matches that overlap become one label: that of the first, or of the longest if they start together. */
function replaceMatches(text: string, matches: { kind: string; range: Range }[]): string {
  matches.sort((a, b) => a.range[0] - b.range[0] || b.range[1] - a.range[1]);
  let masked = "";
  let done = 0;
  for (const { kind, range } of matches) {
    const [start, end] = range;
    if (start === end) continue;
    if (start >= done) masked += `${text.slice(done, start)}[${kind}]`;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

function isJson(text: string): boolean {
  if (!/^\s*[[{]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Masks each string and number of JSON apart, so that it stays JSON, and an escape such as `\n` hides no match. */
function maskJsonTokens(json: string, mask: Mask): string {
  return json.replace(JSON_TOKEN, (token) => {
    const value: string = token.startsWith('"') ? JSON.parse(token) : token;
    const masked = mask(value);
    return masked === value ? token : JSON.stringify(masked);
  });
}

/** The function that replaces each match in a text with `[kind]`. */
export async function createMask(kinds: Kind[], patterns: Record<string, RegExp | string>): Promise<Mask> {
  const own: [string, Finder][] = [];
  for (const [kind, pattern] of Object.entries(patterns)) own.push([kind, await finderFor(pattern)]);
  const all = [...own, ...kinds.map((kind): [string, Finder] => [kind, FINDERS[kind]])];

  const matchesOf = (finders: typeof all, text: string) =>
    finders.flatMap(([kind, find]) => find(text).map((range) => ({ kind, range })));

  function maskText(text: string): string {
    const halfWidth = toHalfWidth(text);
    const finders = mayHaveMatch(halfWidth) ? all : own;
    if (!finders.length) return text;
    // A user's pattern may hold full-width punctuation itself.
    const matches = [...matchesOf(finders, halfWidth), ...(halfWidth === text ? [] : matchesOf(own, text))];
    return matches.length ? replaceMatches(text, matches) : text;
  }

  return function mask(text) {
    const masked = maskText(text);
    if ((masked === text && !text.includes("\\")) || !isJson(text)) return masked;
    const inTokens = maskJsonTokens(text, mask);
    // A user's pattern may reach across tokens, as from a field's name to its value.
    return own.length ? maskText(inTokens) : inTokens;
  };
}
