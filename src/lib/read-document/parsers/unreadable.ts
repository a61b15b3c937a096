/** A known reason why a file has no text. The message ends a sentence that starts with the file's name. */
export class Unreadable extends Error {}
