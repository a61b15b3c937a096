import { isRecord } from "../core/json.ts";
import type { ToolCall } from "../core/message.ts";
import type { Files } from "../core/workspace.ts";
import { clip } from "../lib/text.ts";
import { type Expectation, toArray } from "./cases.ts";

/** What one turn did. */
export interface Observed {
  text: string;
  output: unknown;
  /** Includes the calls of its children. */
  calls: (ToolCall & { succeeded: boolean })[];
  files: Pick<Files, "stat" | "read">;
}

/** Ignores case, full-width forms and the kind of white space. */
const normalize = (text: string) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
const contains = (text: string, part: string) => normalize(text).includes(normalize(part));
const quote = (value: unknown) => clip(JSON.stringify(value) ?? "nothing", 200);

/** An object may have more fields than `wanted`; a list must have the same items, in order. */
function matchesPartially(actual: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted))
    return (
      Array.isArray(actual) &&
      actual.length === wanted.length &&
      wanted.every((each, at) => matchesPartially(actual[at], each))
    );
  if (!isRecord(wanted)) return actual === wanted;
  return isRecord(actual) && Object.entries(wanted).every(([name, each]) => matchesPartially(actual[name], each));
}

function* textFailures({ text, notText, matches }: Expectation, answer: string): Generator<string> {
  const subject = `the answer ${quote(answer)}`;
  for (const part of toArray(text)) if (!contains(answer, part)) yield `${subject} lacks ${quote(part)}`;
  for (const part of toArray(notText)) if (contains(answer, part)) yield `${subject} holds ${quote(part)}`;
  for (const source of toArray(matches))
    if (!new RegExp(source, "i").test(answer)) yield `${subject} does not match /${source}/`;
}

function* callFailures({ calls, notCalls }: Expectation, made: Observed["calls"]): Generator<string> {
  for (const wanted of toArray(calls)) {
    const { name, args = {} } = typeof wanted === "string" ? { name: wanted } : wanted;
    const named = made.filter((call) => call.name === name);
    const matching = named.filter((call) => matchesPartially(call.args, args));
    if (!named.length) yield `${name} was not called`;
    else if (!matching.length) yield `${name} was called with ${quote(named.at(-1)!.args)}, not ${quote(args)}`;
    else if (!matching.some(({ succeeded }) => succeeded)) yield `${name} was called, and failed`;
  }
  for (const name of toArray(notCalls)) if (made.some((call) => call.name === name)) yield `${name} was called`;
}

/** One message for each expectation that the turn did not meet. */
export async function checkExpectation(expect: Expectation, observed: Observed): Promise<string[]> {
  const failures = [...textFailures(expect, observed.text), ...callFailures(expect, observed.calls)];
  if (expect.output !== undefined && !matchesPartially(observed.output, expect.output))
    failures.push(`the output is ${quote(observed.output)}, not ${quote(expect.output)}`);
  for (const [path, wanted] of Object.entries(expect.files ?? {})) {
    const exists = (await observed.files.stat(path))?.kind === "file";
    if (exists !== (wanted !== false)) failures.push(exists ? `${path} exists` : `there is no file ${path}`);
    if (!exists || typeof wanted === "boolean") continue;
    const content = await observed.files.read(path);
    for (const part of toArray(wanted)) if (!contains(content, part)) failures.push(`${path} lacks ${quote(part)}`);
  }
  return failures;
}
