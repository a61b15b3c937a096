const isHighSurrogate = (code: number) => code >= 0xd800 && code <= 0xdbff;

/** At most the first `length` UTF-16 units, cut between characters. */
export function head(text: string, length: number): string {
  if (text.length <= length) return text;
  const end = Math.max(0, length);
  return text.slice(0, isHighSurrogate(text.charCodeAt(end - 1)) ? end - 1 : end);
}

/** At most the last `length` UTF-16 units, cut between characters. */
export function tail(text: string, length: number): string {
  if (text.length <= length) return text;
  const start = text.length - Math.max(0, length);
  return text.slice(isHighSurrogate(text.charCodeAt(start - 1)) ? start + 1 : start);
}

/** `text` within `length` units, ending in an ellipsis if it was cut. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${head(text, length - 1)}…`;
}

/** The start and end of `text` around `marker`, within `length` units in all. */
export function headAndTail(text: string, length: number, marker: string): string {
  if (text.length <= length) return text;
  const room = Math.max(0, length - marker.length);
  return head(text, Math.ceil(room / 2)) + marker + tail(text, Math.floor(room / 2));
}

/** Whether `text` is empty or only white space. */
export function isBlank(text: string): boolean {
  return !/\S/.test(text);
}
