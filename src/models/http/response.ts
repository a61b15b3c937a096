import type { IncomingMessage } from "node:http";
import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { ModelError } from "../../core/model.ts";
import { parseExactJson } from "../../lib/exact-json.ts";
import { toModelError } from "../failure.ts";
import type { Reader } from "./wire.ts";

/** In bytes, framing included: several times the longest reply that a model writes. */
const MAX_RESPONSE = 256 * 1024 * 1024;
const MAX_ERROR_BODY = 64 * 1024;
/** After the last event, how long the response has to end so that its connection can be used again. */
const LINGER_MS = 250;

/** The start of a failed response's body. */
export function readError(response: IncomingMessage): Promise<string> {
  return new Promise((resolve) => {
    let text = "";
    response.setEncoding("utf8").on("data", (piece: string) => {
      text += piece;
      if (text.length > MAX_ERROR_BODY) response.destroy();
    });
    response.on("close", () => resolve(text));
  });
}

/** Feeds `reader` until the response ends, however it does: the reader knows whether the reply was whole. */
export function readReply(response: IncomingMessage, reader: Reader, alive: () => void): Promise<void> {
  return new Promise((resolve, reject) => {
    let ended = false;
    let linger: NodeJS.Timeout | undefined;
    let size = 0;
    const decoder = new StringDecoder("utf8");
    const body = bodyParser(reader, () => {
      if (!response.complete) linger ??= setTimeout(() => response.destroy(), LINGER_MS);
    });
    const end = () => {
      if (ended) return;
      ended = true;
      try {
        body.end();
        resolve();
      } catch (error) {
        reject(error);
      }
      clearTimeout(linger);
    };
    // A packet may hold many chunks of one event each. Reading rather than listening decodes and parses them together.
    response.on("readable", () => {
      try {
        for (let bytes = response.read(); bytes && !ended; bytes = response.read()) {
          alive();
          size += bytes.length;
          if (size > MAX_RESPONSE) throw new ModelError("fatal", "The response is over 256 MB; set maxOutputTokens.");
          body.feed(decoder.write(bytes));
        }
      } catch (error) {
        ended = true;
        reject(error);
        response.destroy();
      }
    });
    response.on("close", end);
  });
}

/** Tells a stream of events from a single document by its first character, since content types are often wrong. */
function bodyParser(reader: Reader, onLast: () => void) {
  let done = false;
  let streamed: boolean | undefined;
  let document = "";
  const events = createParser({
    onEvent({ event, data }) {
      if (done) return;
      if (event === "error") throw errorIn(data, reader);
      const text = data.trim();
      // Anything else is a keep-alive, such as "ping".
      if (text[0] === "{" || text[0] === "[") {
        done = text === "[DONE]" || reader.event(unwrap(parse(text, reader.parse)));
      }
      if (done) onLast();
    },
    onError({ field, value = "" }) {
      // llama.cpp reports a failure in a field of its own.
      if (field === "error" && !done) throw errorIn(value, reader);
    },
  });
  return {
    feed(piece: string): void {
      const text = streamed === undefined ? piece.trimStart() : piece;
      if (!text) return;
      streamed ??= !"{[<".includes(text[0]!);
      if (streamed) events.feed(text);
      else document += text;
    },
    end(): void {
      // The last event may lack its blank line.
      if (streamed) events.feed("\n\n");
      else if (document[0] === "<") throw toModelError({ body: document });
      else if (document) reader.whole(unwrap(parse(document)));
    },
  };
}

/** The reader gets the error first, and throws if it knows the shape, since it knows the provider's quirks. */
function errorIn(data: string, reader: Reader): ModelError {
  if (/^\s*[{[]/.test(data)) reader.event(unwrap(parse(data)));
  return toModelError({ body: data });
}

/** Gemini sends an error as a list of one. */
const unwrap = (value: unknown) => (Array.isArray(value) ? (value[0] ?? {}) : value);

/** Some servers send a call's arguments as an object, whose long integers must not be rounded. */
function parse(json: string, read: (json: string) => unknown = parseExactJson): unknown {
  try {
    return read(json);
  } catch {
    throw new ModelError("transient", "The response was cut short, or holds broken JSON.");
  }
}
