// A file in a user's input is stored as text between `<attachment>` tags. This file has that form, and what reads it.

const ATTACHMENT = /<attachment id="(\w{1,64})" name="([^"\n]*)"(?: path="([^"\n]*)")?>[\s\S]*?(?:<\/attachment>|$)/g;

export interface Attachment {
  /** The same for the same `url`. */
  id: string;
  /** It holds no quotation mark and no line end, and neither does `path`. */
  name: string;
  /** Where the file is in the room, if it is there. */
  path?: string;
}

export function attachmentText({ id, name, path }: Attachment, body: string): string {
  // The file's own text must not be able to end the tag.
  const escaped = body.replace(/<(?=\/?attachment)/gi, "&lt;");
  return `<attachment id="${id}" name="${name}"${path ? ` path="${path}"` : ""}>\n${escaped}\n</attachment>`;
}

/**
 * Replaces the text of each attached file in a user's message, so that it is not taken for the user's own words.
 *
 * @example
 * const said = replaceAttachments(textOf(message.content), ({ name }) => `[${name}]`);
 */
export function replaceAttachments(text: string, replace: (attachment: Attachment) => string): string {
  return text.replace(ATTACHMENT, (_, id, name, path) => replace({ id, name, path }));
}

/** Stands for a file when a client's history is compared with a session's. */
export const attachmentKey = ({ id }: Pick<Attachment, "id">): string => `[attachment ${id}]`;
