/** Measures JSON text without parsing it, because parsing a few megabytes of brackets takes seconds. */
export interface JsonMeter {
  /** The deepest nesting so far. */
  depth: number;
  /** The items of all lists and the fields of all objects so far. An empty list or object counts as holding one. */
  values: number;
  /** Reads the next piece of the text. */
  read(text: string): void;
}

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

export function createJsonMeter(): JsonMeter {
  let level = 0;
  let inString = false;
  let escaped = false;

  const meter: JsonMeter = {
    depth: 0,
    values: 0,
    read(text) {
      for (let at = 0; at < text.length; at++) {
        const code = text.charCodeAt(at);
        if (escaped) escaped = false;
        else if (code === QUOTE) inString = !inString;
        else if (inString) escaped = code === BACKSLASH;
        else if (code === COMMA) meter.values++;
        else if (code === CLOSE_LIST || code === CLOSE_OBJECT) level--;
        else if (code === OPEN_LIST || code === OPEN_OBJECT) {
          meter.values++;
          meter.depth = Math.max(meter.depth, ++level);
        }
      }
    },
  };
  return meter;
}

export function measureJson(text: string): Pick<JsonMeter, "depth" | "values"> {
  const meter = createJsonMeter();
  meter.read(text);
  return meter;
}
