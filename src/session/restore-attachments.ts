// A hook gets parts, and may return new ones or one joined text. A file would then count as the user's own words, so
// the files that went into the hook are looked for in what it returns, before that is stored.
import { attachmentsIn, CLOSING_TAG, openingTag, tagStart } from "../core/attachments.ts";
import {
  type Attachment,
  type Content,
  type Input,
  type InputMessage,
  type Message,
  type Part,
  partsOf,
} from "../core/message.ts";
import { isMessageList } from "./input.ts";

/** A name or a path that the hook has removed from the text must not be stored beside it. */
function filePart(text: string, id: string, candidates: Attachment[]): Part {
  const attachment = candidates.find((file) => text.startsWith(openingTag(file))) ?? { id, name: "file" };
  return { type: "text", text, attachment };
}

function splitAtFiles(text: string, files: Attachment[]): Part[] {
  const file = files.find(({ id }) => text.includes(tagStart(id)));
  if (!file) return text ? [{ type: "text", text }] : [];
  const start = text.indexOf(tagStart(file.id));
  const closing = text.indexOf(CLOSING_TAG, start);
  const end = closing < 0 ? text.length : closing + CLOSING_TAG.length;
  // `textOf` joins parts with a line end.
  const before = text.slice(0, text[start - 1] === "\n" ? start - 1 : start);
  const after = text.slice(text[end] === "\n" ? end + 1 : end);
  return [
    ...splitAtFiles(before, files),
    filePart(text.slice(start, end), file.id, files),
    ...splitAtFiles(after, files),
  ];
}

/** What a hook returned, with a part of its own for each of the `files` that it was given. */
export function restoreAttachments(returned: Content, files: Attachment[]): Content {
  if (!files.length) return returned;
  return partsOf(returned).flatMap((part) => {
    if (part.type !== "text") return [part];
    const { text, attachment } = part;
    return attachment ? [filePart(text, attachment.id, [attachment])] : splitAtFiles(text, files);
  });
}

/** Restores the files of `input`, in place, in the `messages` that a hook has made of it. */
export function restoreAttachmentsOf(input: Input, messages: Message[]): void {
  const contents = isMessageList(input) ? (input as InputMessage[]).map(({ content }) => content ?? "") : [input];
  const files = contents.flatMap(attachmentsIn);
  for (const message of messages) {
    if (message.role === "user") message.content = restoreAttachments(message.content, files);
  }
}
