export const MAX_UNPACKED_BYTES = 200 * 1024 * 1024;
export const UNPACKS_TOO_LARGE = "is too large: it unpacks to more than 200 MB. Split it.";

/** A known reason why a file has no text. The message ends a sentence that starts with the file's name. */
export class Unreadable extends Error {}
