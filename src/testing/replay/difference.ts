import { canonicalJson } from "../../core/json.ts";
import { type Message, partsOf } from "../../core/message.ts";
import type { ModelRequest, ToolSpec } from "../../core/model.ts";
import { clip } from "../../lib/text.ts";
import { fingerprint } from "../../session/fingerprint.ts";

export interface Mismatch {
  /** `flow`: today the turn would take another course. */
  part: "system" | "tools" | "messages" | "flow";
  summary: string;
  /** Unified: `-` is recorded, `+` is today. */
  diff?: string;
}

export interface Difference extends Mismatch {
  /** Both count from 1. A step is one request of its turn. */
  turn: number;
  step: number;
  turnId: string;
}

const MAX_LINES = 120;
const LINE_CHARS = 240;
/** Past this many changed lines, finding the shortest diff takes long and helps no one. */
const MAX_EDITS = 2000;

/** Shortens a long line to the part around its first difference from `other`. */
function shortened(line: string, other = ""): string {
  if (line.length <= LINE_CHARS) return line;
  let same = 1;
  while (same < line.length && line[same] === other[same]) same++;
  const from = same > LINE_CHARS / 2 ? same - LINE_CHARS / 4 : 1;
  return `${line[0]}${from > 1 ? "…" : ""}${clip(line.slice(from), LINE_CHARS)}`.toWellFormed();
}

export async function diffOf(recorded: string, today: string): Promise<string> {
  const { structuredPatch } = await import("diff");
  const [before, after] = [recorded, today].map((text) => text && `${text.replaceAll("\r", "␍")}\n`) as [
    string,
    string,
  ];
  const marked = (mark: string, text: string) => text.split("\n", MAX_LINES / 2 - 1).map((line) => mark + line);
  const hunks = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MAX_EDITS })?.hunks ?? [
    { oldStart: 1, lines: [...marked("-", before), ...marked("+", after)] },
  ];
  const all = hunks.flatMap(({ oldStart, lines }) => {
    const side = (mark: string) => lines.filter((line) => line[0] === mark);
    const [removed, added] = [side("-"), side("+")];
    const counterpart = (line: string) =>
      line[0] === "-" ? added[removed.indexOf(line)] : removed[added.indexOf(line)];
    return [`@@ line ${oldStart} @@`, ...lines.map((line) => shortened(line, counterpart(line)))];
  });
  const more = all.length > MAX_LINES ? [`… and ${all.length - MAX_LINES} more lines`] : [];
  return ["--- recorded", "+++ today", ...all.slice(0, MAX_LINES), ...more].join("\n");
}

function describeChange(existedBefore: boolean, existsToday: boolean): string {
  if (!existedBefore) return "is new";
  return existsToday ? "has changed" : "is gone";
}

/** All that a model is shown of a message. */
export function messageText(message: Message): string {
  const heading = [message.role, message.name, message.role === "tool" && message.isError && "error"];
  const body = partsOf(message.content).map((part) =>
    part.type === "text" ? part.text : `(image ${clip(part.url, 60)} ${fingerprint(part.url)})`,
  );
  const { thinking, toolCalls = [] } = message.role === "assistant" ? message : {};
  const calls = toolCalls.map(({ name, args }) => `→ ${name} ${JSON.stringify(args)}`);
  const lines = [`[${heading.filter(Boolean).join(" ")}]`, thinking && `(thinking) ${thinking}`, ...body, ...calls];
  return lines.filter(Boolean).join("\n");
}

/** Compares two lists of messages. The diff leaves out the messages that they share at the start and at the end. */
export async function compareMessages(recorded: Message[], today: Message[]): Promise<Mismatch | undefined> {
  const same = (a?: Message, b?: Message) => a === b || (!!a && !!b && messageText(a) === messageText(b));
  const shortest = Math.min(recorded.length, today.length);
  let first = 0;
  while (first < shortest && same(recorded[first], today[first])) first++;
  if (first === recorded.length && first === today.length) return undefined;
  let shared = 0;
  while (first + shared < shortest && same(recorded.at(-1 - shared), today.at(-1 - shared))) shared++;
  const text = (messages: Message[]) =>
    messages
      .slice(first, messages.length - shared)
      .map(messageText)
      .join("\n");
  const [before, after] = [text(recorded), text(today)];
  const summary = `message ${first + 1} ${describeChange(before !== "", after !== "")}.`;
  return { part: "messages", summary, diff: await diffOf(before, after) };
}

async function compareTools(recorded: ToolSpec[], today: ToolSpec[]): Promise<Mismatch | undefined> {
  const plain = ({ name, description, parameters }: ToolSpec) => canonicalJson([name, description, parameters]);
  if (recorded.map(plain).join() === today.map(plain).join()) return undefined;
  const missing = (from: ToolSpec[], others: ToolSpec[]) =>
    from.filter((tool) => !others.some((other) => plain(other) === plain(tool)));
  const [before, after] = [missing(recorded, today), missing(today, recorded)];
  const namesOf = (tools: ToolSpec[]) => tools.map(({ name }) => name);
  if (!before.length && !after.length) {
    const diff = await diffOf(namesOf(recorded).join("\n"), namesOf(today).join("\n"));
    return { part: "tools", summary: "the tools are in another order.", diff };
  }
  const [oldNames, newNames] = [namesOf(before), namesOf(after)];
  const changes = [...new Set([...oldNames, ...newNames])].map(
    (name) => `${name} ${describeChange(oldNames.includes(name), newNames.includes(name))}`,
  );
  const text = (tools: ToolSpec[]) =>
    tools
      .map(({ name, description, parameters }) => `[${name}]\n${description}\n${JSON.stringify(parameters, null, 2)}`)
      .join("\n");
  const summary = `among the tools, ${clip(changes.join(", "), 500)}.`;
  return { part: "tools", summary, diff: await diffOf(text(before), text(after)) };
}

export async function compareRequests(recorded: ModelRequest, today: ModelRequest): Promise<Mismatch | undefined> {
  if (recorded.system !== today.system) {
    const diff = await diffOf(recorded.system, today.system);
    return { part: "system", summary: "the system prompt has changed.", diff };
  }
  const found =
    (await compareTools(recorded.tools, today.tools)) ?? (await compareMessages(recorded.messages, today.messages));
  if (found || recorded.toolChoice === today.toolChoice) return found;
  const summary = today.toolChoice
    ? "today this is the closing call, in which no tool may be used."
    : "this was the closing call, and today tools may still be used.";
  return { part: "flow", summary };
}
