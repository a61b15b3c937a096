import { isRecord } from "../core/json.ts";
import type { ToolCall } from "../core/message.ts";
import type { Files } from "../core/workspace.ts";
import { clip } from "../lib/text.ts";
import { type Expectation, listed } from "./cases.ts";

/** What one turn did. */
export interface Observed {
  text: string;
  output: unknown;
  /** Its children's too. */
  calls: (ToolCall & { succeeded: boolean })[];
  files: Pick<Files, "stat" | "read">;
}

/** Case, full-width forms and the kind of white space make no answer wrong. */
const loose = (text: string) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
const holds = (text: string, part: string) => loose(text).includes(loose(part));
const shown = (value: unknown) => clip(JSON.stringify(value) ?? "nothing", 200);

/** An object may have more fields than `wanted`; a list must have the same items, in order. */
function fits(actual: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted))
    return (
      Array.isArray(actual) && actual.length === wanted.length && wanted.every((each, at) => fits(actual[at], each))
    );
  if (!isRecord(wanted)) return actual === wanted;
  return isRecord(actual) && Object.entries(wanted).every(([name, each]) => fits(actual[name], each));
}

function* textFaults({ text, notText, matches }: Expectation, answer: string): Generator<string> {
  const said = `the answer ${shown(answer)}`;
  for (const part of listed(text)) if (!holds(answer, part)) yield `${said} lacks ${shown(part)}`;
  for (const part of listed(notText)) if (holds(answer, part)) yield `${said} holds ${shown(part)}`;
  for (const source of listed(matches))
    if (!new RegExp(source, "i").test(answer)) yield `${said} does not match /${source}/`;
}

function* callFaults({ calls, notCalls }: Expectation, made: Observed["calls"]): Generator<string> {
  for (const wanted of listed(calls)) {
    const { name, args = {} } = typeof wanted === "string" ? { name: wanted } : wanted;
    const named = made.filter((call) => call.name === name);
    const fitting = named.filter((call) => fits(call.args, args));
    if (!named.length) yield `${name} was not called`;
    else if (!fitting.length) yield `${name} was called with ${shown(named.at(-1)!.args)}, not ${shown(args)}`;
    else if (!fitting.some(({ succeeded }) => succeeded)) yield `${name} was called, and failed`;
  }
  for (const name of listed(notCalls)) if (made.some((call) => call.name === name)) yield `${name} was called`;
}

/** Each way in which the turn falls short of `expect`. */
export async function faultsOf(expect: Expectation, observed: Observed): Promise<string[]> {
  const faults = [...textFaults(expect, observed.text), ...callFaults(expect, observed.calls)];
  if (expect.output !== undefined && !fits(observed.output, expect.output))
    faults.push(`the output is ${shown(observed.output)}, not ${shown(expect.output)}`);
  for (const [path, wanted] of Object.entries(expect.files ?? {})) {
    const exists = (await observed.files.stat(path))?.kind === "file";
    if (exists !== (wanted !== false)) faults.push(exists ? `${path} exists` : `there is no file ${path}`);
    if (!exists || typeof wanted === "boolean") continue;
    const content = await observed.files.read(path);
    for (const part of listed(wanted)) if (!holds(content, part)) faults.push(`${path} lacks ${shown(part)}`);
  }
  return faults;
}
