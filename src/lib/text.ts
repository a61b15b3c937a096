const isHighSurrogate = (code: number) => code >= 0xd800 && code <= 0xdbff;

/**
 * At most the first `length` UTF-16 units, cut between characters.
 *
 * @example
 * head("Rotterdam", 3); // "Rot"
 */
export function head(text: string, length: number): string {
  if (text.length <= length) return text;
  const end = Math.max(0, length);
  return text.slice(0, isHighSurrogate(text.charCodeAt(end - 1)) ? end - 1 : end);
}

/**
 * At most the last `length` UTF-16 units, cut between characters.
 *
 * @example
 * tail("Rotterdam", 3); // "dam"
 */
export function tail(text: string, length: number): string {
  if (text.length <= length) return text;
  const start = text.length - Math.max(0, length);
  return text.slice(isHighSurrogate(text.charCodeAt(start - 1)) ? start + 1 : start);
}

/**
 * `text` within `length` units, ending in an ellipsis if it was cut.
 *
 * @example
 * clip("Rotterdam", 5); // "Rott…"
 */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${head(text, length - 1)}…`;
}

/**
 * The start and end of `text` around `marker`, within `length` units in all.
 *
 * @example
 * headAndTail("Rotterdam", 7, "…"); // "Rot…dam"
 */
export function headAndTail(text: string, length: number, marker: string): string {
  if (text.length <= length) return text;
  const room = Math.max(0, length - marker.length);
  return head(text, Math.ceil(room / 2)) + marker + tail(text, Math.floor(room / 2));
}

/**
 * Whether `text` is empty or only white space.
 *
 * @example
 * isBlank(" \n"); // true
 */
export function isBlank(text: string): boolean {
  return !/\S/.test(text);
}
