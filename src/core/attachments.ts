// A file in a user's input becomes a text part. The tags in its text are for the model, and code reads its `attachment`.
import { type Attachment, type Content, type Part, partsOf, type TextPart, textOf } from "./message.ts";

export const CLOSING_TAG = "</attachment>";

/** The file's id follows. */
export const TAG_START = '<attachment id="';

export const openingTag = ({ id, name, path }: Attachment): string =>
  `${TAG_START}${id}" name="${name}"${path ? ` path="${path}"` : ""}>`;

/** A name or a path with no quotation mark and no line end, which would break the opening tag. */
export const escapeForTag = (text: string): string => text.replace(/["\n]/g, encodeURIComponent);

/** The name and the path must be as `escapeForTag` leaves them. */
export function attachmentPart(attachment: Attachment, body: string): TextPart {
  // The file's own text must not be able to end the tag.
  const escaped = body.replace(/<(?=\/?attachment)/gi, "&lt;");
  return { type: "text", text: `${openingTag(attachment)}\n${escaped}\n${CLOSING_TAG}`, attachment };
}

export const attachmentOf = (part: Part): Attachment | undefined =>
  part.type === "text" ? part.attachment : undefined;

export const attachmentsIn = (content: Content): Attachment[] =>
  partsOf(content).flatMap((part) => attachmentOf(part) ?? []);

/**
 * The content with other text in place of each attached file, so that a file is not taken for the user's own words.
 * A file that is replaced by `""` is left out.
 *
 * @example
 * const said = textOf(replaceAttachments(message.content, ({ name }) => `[${name}]`));
 */
export function replaceAttachments(content: Content, replace: (attachment: Attachment) => string): Content {
  if (typeof content === "string") return content;
  return content.flatMap((part): Part[] => {
    const attachment = attachmentOf(part);
    if (!attachment) return [part];
    const text = replace(attachment);
    return text ? [{ type: "text", text }] : [];
  });
}

/** What the user wrote, without the files that they attached. */
export const typedTextOf = (content: Content): string => textOf(replaceAttachments(content, () => ""));

/** Stands for a file when a client's history is compared with a session's. */
export const attachmentKey = ({ id }: Pick<Attachment, "id">): string => `[attachment ${id}]`;
