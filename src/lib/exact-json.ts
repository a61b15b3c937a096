const MAY_HOLD_LONG_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;
/** An escape, a quote or a number. Strings are not matched whole, since a long one would overflow the stack. */
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

/** Whether `text` is an integer that a JavaScript number would round. */
export const isLongInteger = (text: string): boolean => /^-?\d{16,}$/.test(text) && !Number.isSafeInteger(Number(text));

/**
 * `JSON.parse`, except that an integer beyond 2^53 becomes a string of its digits, so that it is not rounded.
 *
 * @example
 * parseExactJson('{"id":12345678901234567890}'); // { id: "12345678901234567890" }
 */
export function parseExactJson(json: string): ReturnType<typeof JSON.parse> {
  // Parsed as it is first, so that an error gives a position in the original text.
  const value = JSON.parse(json);
  if (!MAY_HOLD_LONG_INTEGER.test(json)) return value;
  let inString = false;
  const quoted = json.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    if (inString) return token;
    const digits = token.replace(/\.0+$/, "");
    return isLongInteger(digits) ? `"${digits}"` : token;
  });
  return JSON.parse(quoted);
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
