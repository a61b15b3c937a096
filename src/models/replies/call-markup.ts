import { isRecord } from "../../core/json.ts";
import type { ToolSpec } from "../../core/model.ts";
import { isJson } from "../../lib/exact-json.ts";
import { jsonAt, membersOf } from "./json-slices.ts";

export interface WrittenCall {
  name: string;
  arguments: string;
}

/** Calls, and the place in the text after them. */
interface Parsed {
  calls: WrittenCall[];
  end: number;
}

/** How a call starts, with no spaces or bars. DeepSeek writes `｜DSML｜`, and gateways change or double the bars. */
const OPENINGS = ["<tool_call>{", "<tool_call>[", "<tool_call><function=", "<function=", "<DSML"];
const MAX_OPENING_CHARS = 64;

const DSML = "[ |｜]{0,6}DSML[ |｜]{0,6}";
const sticky = (source: string) => new RegExp(source, "y");

const WRAPPER = sticky(String.raw`\s*(?:</?tool_call>|</?${DSML}(?:\w*calls|tool_use)>?)`);
const JSON_START = /\s*(?=[{[])/y;
const CLOSING = new RegExp(String.raw`</(?:tool_call|function|${DSML}\w+)>`, "g");
const PARAMETER_START = new RegExp(`<parameter=|<${DSML}parameter `);
const NAME = /"name"\s*:\s*"([^"]*)"|<function=([^>\s]+)>|invoke name="([^"]*)"/;

/** The formats that have a tag for each argument. */
const TAG_FORMATS = [
  {
    call: sticky(String.raw`\s*<${DSML}invoke name="([^"]*)"\s*>`),
    parameter: sticky(String.raw`\s*<${DSML}parameter name="([^"]*)"(?: string="(true|false)")?\s*>`),
    parameterEnd: new RegExp(`</${DSML}parameter>`, "g"),
    callEnd: sticky(String.raw`\s*</${DSML}invoke>`),
  },
  {
    // Qwen puts each value on lines of its own, and those two line breaks are not part of it.
    call: /\s*<function=([^>\s]+)>/y,
    parameter: /\s*<parameter=([^>\s]+)>\n?/y,
    parameterEnd: /\n?<\/parameter>/g,
    callEnd: /\s*<\/function>/y,
  },
];

function match(pattern: RegExp, text: string, from: number) {
  pattern.lastIndex = from;
  const found = pattern.exec(text);
  return found ? { groups: found.slice(1), start: found.index, end: pattern.lastIndex } : undefined;
}

/** Whether a call's markup starts at the `<` at `index`. It is `"maybe"` if the text ends too soon to tell. */
export function opensCall(text: string, index: number): "yes" | "maybe" | "no" {
  const written = text.slice(index, index + MAX_OPENING_CHARS);
  const start = written.replace(/[\s|｜]/g, "");
  if (OPENINGS.some((opening) => start.startsWith(opening))) return "yes";
  return written.length < MAX_OPENING_CHARS && OPENINGS.some((opening) => opening.startsWith(start)) ? "maybe" : "no";
}

function typesOf(schema: unknown): unknown[] {
  if (!isRecord(schema)) return [];
  const choices = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(choices)) return choices.flatMap(typesOf);
  return Array.isArray(schema.enum) && !schema.type ? schema.enum.map((each) => typeof each) : [schema.type].flat();
}

/** For a value that the markup gives no type: whether the tool takes it as text, so that `007` or `1.10` stays whole. */
function takesText(tool: ToolSpec | undefined, key: string, value: string): boolean {
  // A deferred tool's schema is not at hand. The engine reads text as that schema means.
  if (!tool) return true;
  const { properties } = tool.parameters;
  const types = typesOf(isRecord(properties) ? properties[key] : undefined);
  return types.includes("string") && !(value === "null" && types.includes("null"));
}

function parseTaggedCall(text: string, from: number, tools: ToolSpec[]): Parsed | undefined {
  const format = TAG_FORMATS.find(({ call }) => match(call, text, from));
  if (!format) return undefined;
  const opening = match(format.call, text, from)!;
  const name = opening.groups[0]!;
  const tool = tools.find((each) => each.name === name);
  const members: string[] = [];
  for (let at = opening.end; ; ) {
    const closing = match(format.callEnd, text, at);
    if (closing) return { calls: [{ name, arguments: `{${members.join(",")}}` }], end: closing.end };
    const parameter = match(format.parameter, text, at);
    const parameterEnd = parameter && match(format.parameterEnd, text, parameter.end);
    if (!parameter || !parameterEnd) return undefined;
    const [key = "", markedAsText] = parameter.groups;
    const value = text.slice(parameter.end, parameterEnd.start);
    // A value with no closing tag would swallow the next argument.
    if (PARAMETER_START.test(value)) return undefined;
    const isText = markedAsText ? markedAsText === "true" : takesText(tool, key, value);
    members.push(`${JSON.stringify(key)}:${isText || !isJson(value) ? JSON.stringify(value) : value}`);
    at = parameterEnd.end;
  }
}

/** Reads `{ "name", "arguments" }`. An object with other fields is not read, since they may be its arguments. */
function toCall(json: string): WrittenCall | undefined {
  if (!json.startsWith("{")) return undefined;
  const parts = membersOf(json);
  let name: unknown;
  let args: string | undefined;
  for (let index = 0; index < parts.length; index += 2) {
    const key = JSON.parse(parts[index]!);
    const value = parts[index + 1]!;
    if (key === "name") name = JSON.parse(value);
    else if (args === undefined && (key === "arguments" || key === "parameters")) args = value;
    else if (key !== "id" && key !== "type") return undefined;
  }
  if (args === undefined && parts.length > 2) return undefined;
  return typeof name === "string" ? { name, arguments: args ?? "{}" } : undefined;
}

function parseJsonCalls(text: string, from: number): Parsed | undefined {
  const start = match(JSON_START, text, from)?.end;
  const json = start === undefined ? undefined : jsonAt(text, start);
  if (!json) return undefined;
  const calls = (json.startsWith("[") ? membersOf(json) : [json]).map(toCall);
  return calls.every((call) => call !== undefined) ? { calls, end: start! + json.length } : undefined;
}

/** Reads the calls that follow each other from `from`, as far as they are well formed. */
export function parseCalls(text: string, from: number, tools: ToolSpec[]): Parsed {
  const calls: WrittenCall[] = [];
  for (let end = from; ; ) {
    const wrapper = match(WRAPPER, text, end);
    const next = wrapper
      ? { calls: [], end: wrapper.end }
      : (parseTaggedCall(text, end, tools) ?? parseJsonCalls(text, end));
    if (!next) return { calls, end };
    for (const call of next.calls) calls.push(call);
    end = next.end;
  }
}

/** If `rest`, which could not be parsed, is a broken call that ends the reply: the name in it. */
export function nameOfBrokenCall(rest: string): string | undefined {
  const markup = rest.trim();
  if (!/^[<{[]/.test(markup)) return undefined;
  const lastClosing = [...markup.matchAll(CLOSING)].at(-1);
  const after = lastClosing ? markup.slice(lastClosing.index + lastClosing[0].length).trimStart() : "";
  if (after && !after.startsWith("<")) return undefined;
  return NAME.exec(markup)?.slice(1).find(Boolean);
}
