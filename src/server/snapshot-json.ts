import type { Session } from "../core/agent.ts";

/** Short messages are sent together, in chunks of about this many characters. */
const CHUNK_CHARS = 64_000;

/** A whole snapshot as JSON text, in chunks, because a long session may not fit in memory. */
export async function snapshotJson(session: Session): Promise<AsyncIterable<string>> {
  // Read before the first chunk is asked for, so that a failure still gets an HTTP status.
  const { messages: _, ...rest } = await session.snapshot({ messages: false });

  async function* chunks(): AsyncIterable<string> {
    let chunk = `${JSON.stringify(rest).slice(0, -1)},"messages":[`;
    let separator = "";
    for await (const message of session.messages({ upTo: rest.seq })) {
      chunk += separator + JSON.stringify(message);
      separator = ",";
      if (chunk.length < CHUNK_CHARS) continue;
      yield chunk;
      chunk = "";
    }
    yield `${chunk}]}`;
  }
  return chunks();
}
