import { type Message, messageToText, rankByWords } from "../../kit.ts";
import { PAGE_CHARS, pageOfPart } from "./page.ts";

// Pages through a transcript and searches it as a stream, because a long one may not fit in memory.

/** Texts are ranked together until they reach this length. Only the best of them are kept for the next round. */
const RANKED_CHARS = 256_000;

/** A message as text, and where that text begins in the whole transcript's. */
interface Passage {
  text: string;
  offset: number;
}

export async function* passagesOf(messages: AsyncIterable<Message>): AsyncGenerator<Passage> {
  let offset = 0;
  for await (const message of messages) {
    const text = messageToText(message);
    yield { text, offset };
    offset += text.length + 1;
  }
}

/** The page at `offset` of the passages, joined by line ends. `undefined` if there are no passages. */
export async function pageOfPassages(passages: AsyncIterable<Passage>, offset = 0): Promise<string | undefined> {
  const near: Passage[] = [];
  let total: number | undefined;
  for await (const passage of passages) {
    total = passage.offset + passage.text.length;
    if (total >= offset && passage.offset <= offset + 2 * PAGE_CHARS) near.push(passage);
  }
  if (total === undefined) return undefined;
  return pageOfPart({ text: near.map(({ text }) => text).join("\n"), start: near[0]?.offset ?? total, total }, offset);
}

/** The `count` items that best match the query. `ties` says which of two equal matches comes first. */
export async function bestMatches<T>(
  query: string,
  items: AsyncIterable<T>,
  textOf: (item: T) => string,
  count: number,
  ties: "newest" | "oldest" = "newest",
): Promise<T[]> {
  let best: T[] = [];
  let round: T[] = [];
  let chars = 0;
  function endRound(): void {
    const candidates = ties === "newest" ? [...round.reverse(), ...best] : [...best, ...round];
    best = rankByWords(query, candidates, (item) => [textOf(item)]).slice(0, count);
    round = [];
    chars = 0;
  }
  for await (const item of items) {
    round.push(item);
    chars += textOf(item).length;
    if (chars >= RANKED_CHARS) endRound();
  }
  endRound();
  return best;
}
