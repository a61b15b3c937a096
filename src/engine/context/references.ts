import { messageOf } from "../../core/errors.ts";
import type { TextRange } from "../../core/event.ts";
import type { UserMessage } from "../../core/message.ts";
import type { ContextSource } from "../../core/plugin.ts";
import { isBlank } from "../../lib/text.ts";
import { headTokens } from "../../lib/tokens.ts";
import type { Run } from "../run.ts";

const DEFAULT_MAX_TOKENS = 4000;
const EMPTY_TEXT = "(now empty)";

/** Each of `texts` between reference tags, and where each lies in the result. */
export function wrapAsReferences(name: string, texts: string[]): { content: string; ranges: TextRange[] } {
  let content = "";
  const ranges: TextRange[] = [];
  for (const text of texts) {
    if (content) content += "\n";
    content += `<reference name=${JSON.stringify(name)}>\n`;
    // The text must not be able to close its own wrapper and pose as the user.
    const body = text.replace(/<\/(?=reference)/gi, "<\\/");
    ranges.push([content.length, content.length + body.length]);
    content += `${body}\n</reference>`;
  }
  return { content, ranges };
}

export function referenceMessage(name: string, text: string): UserMessage & { reference: string } {
  return { role: "user", reference: name, content: wrapAsReferences(name, [text]).content };
}

/** The source's text, cut to its `maxTokens`. Returns `undefined` if the source throws. */
async function loadSource(run: Run, source: ContextSource): Promise<string | undefined> {
  const { logger } = run.services;
  try {
    const loaded = (await source.load(run.ctx)) ?? "";
    const text = typeof loaded === "string" ? loaded : JSON.stringify(loaded);
    const maxTokens = source.maxTokens ?? DEFAULT_MAX_TOKENS;
    // A character is at most 3 tokens, so a short text needs no counting.
    if (text.length * 3 <= maxTokens) return text;
    const kept = headTokens(text, maxTokens);
    if (kept.length === text.length) return text;
    logger.warn(
      { source: source.name },
      `The context source "${source.name}" was cut to its maxTokens of ${maxTokens}.`,
    );
    return `${kept}\n[cut]`;
  } catch (error) {
    run.signal.throwIfAborted();
    logger.warn({ source: source.name }, `The context source "${source.name}" was skipped: ${messageOf(error)}`);
    return undefined;
  }
}

const partName = ({ name }: ContextSource, part: string) => `${name}: ${part}`;

/** Whether the reference called `name` holds the text of `source`, or of one of its parts. */
export const isFromSource = (source: ContextSource, name: string): boolean =>
  name === source.name || (source.parts !== undefined && name.startsWith(partName(source, "")));

/** `sources`, with one that has parts replaced by a source for each part. */
export function splitSources(run: Run, sources: ContextSource[]): ContextSource[] {
  return sources.flatMap((source) => {
    if (!source.parts) return source;
    return source.parts(run.ctx).map(
      (part): ContextSource => ({
        name: partName(source, part),
        load: (ctx) => source.load(ctx, part),
        maxTokens: source.maxTokens,
      }),
    );
  });
}

/** Appends each source whose text is new or has changed. `early` puts it before the turn's input. */
export async function refreshReferences(run: Run, given: ContextSource[], early = false): Promise<void> {
  const sources = splitSources(run, given);
  if (!sources.length) return;
  const texts = await Promise.all(sources.map((source) => loadSource(run, source)));
  for (const [index, { name }] of sources.entries()) {
    const text = texts[index];
    const previous = run.journal.context.references.get(name);
    if (text === undefined || (isBlank(text) && previous === undefined)) continue;
    const message = referenceMessage(name, isBlank(text) ? EMPTY_TEXT : text);
    if (message.content !== previous) run.journal.append({ type: "reference", message, ...(early && { early }) });
  }
}

const REWOUND_WRITES =
  "The user took back part of this conversation, but these calls in it did happen and were not undone:";
const UNFINISHED = "Your last message was interrupted. Go on from there.";

/** Tells the model what rewinds and interrupts have left behind. `early` is as in `refreshReferences`. */
export function noteLeftovers({ journal }: Run, early: boolean): void {
  const { control, context } = journal;
  if (control.rewoundWrites) {
    const message = referenceMessage("rewound", [REWOUND_WRITES, ...control.rewoundWrites].join("\n"));
    const isKnown = context.references.get(message.reference) === message.content;
    if (!isKnown) journal.append({ type: "reference", message, ...(early && { early }) });
  }
  // Some providers refuse a request that ends with the model's own words.
  if (control.endsUnfinished && context.messages.at(-1)?.role === "assistant") {
    journal.append({ type: "reference", message: referenceMessage("resumed", UNFINISHED) });
  }
}
