// A hook gets parts, and may return new ones or one joined text. A file would then count as the user's own words, so
// the files that went into the hook are looked for in what it returns, before that is stored.
import { attachmentOf, CLOSING_TAG, openingTag, TAG_START } from "../core/attachments.ts";
import {
  type Attachment,
  type Content,
  type Input,
  type InputMessage,
  type Message,
  type Part,
  partsOf,
  textOf,
} from "../core/message.ts";
import { isMessageList } from "./input.ts";

/** The files that went into a hook with tags in their text: for each id, those of that id by their opening tag. */
type Files = Map<string, Map<string, Attachment>>;

function taggedFilesIn(contents: Content[]): Files {
  const files: Files = new Map();
  for (const part of contents.flatMap(partsOf)) {
    const file = attachmentOf(part);
    if (!file || !textOf([part]).includes(TAG_START + file.id)) continue;
    files.set(file.id, (files.get(file.id) ?? new Map()).set(openingTag(file), file));
  }
  return files;
}

/** A name or a path that the hook has removed from the text must not be stored beside it. */
const unnamed = (id: string): Attachment => ({ id, name: "file" });

const words = (text: string): Part[] => (text ? [{ type: "text", text }] : []);

function splitAtFiles(whole: string, files: Files): Part[] {
  const parts: Part[] = [];
  let from = 0;
  for (let start = whole.indexOf(TAG_START); start >= 0; start = whole.indexOf(TAG_START, Math.max(start + 1, from))) {
    const idStart = start + TAG_START.length;
    const id = whole.slice(idStart, whole.indexOf('"', idStart));
    if (!files.has(id)) continue;
    const closing = whole.indexOf(CLOSING_TAG, start);
    const end = closing < 0 ? whole.length : closing + CLOSING_TAG.length;
    const text = whole.slice(start, end);
    const attachment = files.get(id)!.get(text.slice(0, text.indexOf('">') + 2)) ?? unnamed(id);
    // `textOf` joins parts with a line end.
    parts.push(...words(whole.slice(from, whole[start - 1] === "\n" ? start - 1 : start)));
    parts.push({ type: "text", text, attachment });
    from = whole[end] === "\n" ? end + 1 : end;
  }
  return [...parts, ...words(whole.slice(from))];
}

function restore(returned: Content, files: Files): Content {
  if (!files.size) return returned;
  return partsOf(returned).flatMap((part) => {
    if (part.type !== "text") return [part];
    const { text, attachment } = part;
    if (!attachment) return splitAtFiles(text, files);
    const isRenamed = files.has(attachment.id) && !text.includes(openingTag(attachment));
    return [isRenamed ? { ...part, attachment: unnamed(attachment.id) } : part];
  });
}

/** What a hook returned, with a part of its own for each file in the content that it was `given`. */
export const restoreAttachments = (returned: Content, given: Content): Content =>
  restore(returned, taggedFilesIn([given]));

/** Restores the files of `input`, in place, in the `messages` that a hook has made of it. */
export function restoreAttachmentsOf(input: Input, messages: Message[]): void {
  const contents = isMessageList(input) ? (input as InputMessage[]).map(({ content }) => content ?? "") : [input];
  const files = taggedFilesIn(contents);
  for (const message of messages) {
    if (message.role === "user") message.content = restore(message.content, files);
  }
}
