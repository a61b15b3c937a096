import { createHash } from "node:crypto";
import { type ImagePart, type Message, type Part, partsOf } from "../../core/message.ts";
import type { FileScope, PutOptions, SessionKey, Store } from "../../core/store.ts";
import type { Entry, Fact } from "../../session/facts.ts";
import { fingerprint } from "../../session/fingerprint.ts";
import { imageLeftOut, storedImageName, storedImageUrl } from "../../session/images.ts";
import { yieldToOthers } from "./pages.ts";

// Each image of a session is one of the store's files, named by its hash, and entries hold only a link to it. So a
// reader that needs no images does not load them, and a compaction does not store them again.

/** A smaller image costs less in its entry than in a file. */
const MIN_STORED_LENGTH = 2048;

/** Data URLs by their names. */
export type Images = Map<string, string>;

const scopeOf = ({ agent, userId }: SessionKey): FileScope => ({ agent, userId, area: "belay:images" });
const folderOf = ({ sessionId }: SessionKey) => `${fingerprint(sessionId)}/`;

/** Spares a compaction from hashing the images that it keeps. */
const knownNames = new WeakMap<ImagePart, string>();

function nameOf(image: ImagePart): string {
  const name = knownNames.get(image) ?? createHash("sha256").update(image.url).digest("base64url");
  knownNames.set(image, name);
  return name;
}

/** The fact's messages that can hold images. */
export function messagesWithParts(fact: Fact): Message[] {
  if (fact.type === "result") return [fact.message];
  return fact.type === "messages" || fact.type === "context" ? fact.messages : [];
}

const isLargeImage = (part: Part): part is ImagePart =>
  part.type === "image" && part.url.length >= MIN_STORED_LENGTH && part.url.startsWith("data:");

const hasLargeImage = ({ content }: Message) => Array.isArray(content) && content.some(isLargeImage);

/** The entry as it is stored, with links in place of its images, and those images. `entry` is not changed. */
export function separateImages(entry: Entry): { entry: Entry; images?: Images } {
  if (!entry.facts.some((fact) => messagesWithParts(fact).some(hasLargeImage))) return { entry };
  const images: Images = new Map();

  function withLinks<M extends Message>(message: M): M {
    if (!hasLargeImage(message)) return message;
    const content = partsOf(message.content).map((part) => {
      if (!isLargeImage(part)) return part;
      const name = nameOf(part);
      images.set(name, part.url);
      return { ...part, url: storedImageUrl(name, part.url.length) };
    });
    return { ...message, content };
  }

  const facts = entry.facts.map((fact): Fact => {
    if (fact.type === "result") return { ...fact, message: withLinks(fact.message) };
    if (fact.type === "messages" || fact.type === "context") return { ...fact, messages: fact.messages.map(withLinks) };
    return fact;
  });
  return { entry: { ...entry, facts }, images };
}

/** Stores the images that the session does not have yet. Call it before the entry that links to them is stored. */
export async function saveImages(store: Store, key: SessionKey, images: Images, options?: PutOptions): Promise<void> {
  for (const [name, url] of images) {
    const path = folderOf(key) + name;
    if (await store.files.get(scopeOf(key), path, { offset: 0, length: 1 })) continue;
    await store.files.put(scopeOf(key), path, Buffer.from(url), options);
  }
}

export async function imageBytes(store: Store, key: SessionKey): Promise<number> {
  const files = await store.files.list(scopeOf(key), folderOf(key));
  return files.reduce((bytes, { size }) => bytes + size, 0);
}

/** Replaces the links in `messages` with the images, in place. */
export async function loadImages(store: Store, key: SessionKey, messages: readonly Message[]): Promise<void> {
  for (const { content } of messages) {
    if (!Array.isArray(content)) continue;
    for (const [index, part] of content.entries()) {
      const name = part.type === "image" && storedImageName(part.url);
      if (!name) continue;
      await yieldToOthers(store, key);
      const file = await store.files.get(scopeOf(key), folderOf(key) + name);
      if (!file) {
        content[index] = imageLeftOut("it is missing from the store");
        continue;
      }
      const { buffer, byteOffset, byteLength } = file.data;
      part.url = Buffer.from(buffer, byteOffset, byteLength).toString();
      knownNames.set(part, name);
    }
  }
}

/** Empties the `url` of each image that is not an http(s) URL. */
export function withoutImageData(message: Message): Message {
  if (!Array.isArray(message.content)) return message;
  const content = message.content.map((part) =>
    part.type === "image" && !/^https?:/i.test(part.url) ? { ...part, url: "" } : part,
  );
  return { ...message, content } as Message;
}

export async function deleteImages(store: Store, key: SessionKey): Promise<void> {
  for (const { path } of await store.files.list(scopeOf(key), folderOf(key))) {
    await store.files.remove(scopeOf(key), path);
  }
}

/** After a failed write: deletes the images that were saved for it, if their session does not exist. */
export async function deleteOrphanedImages(store: Store, key: SessionKey): Promise<void> {
  try {
    if (!(await store.get(key))) await deleteImages(store, key);
  } catch {
    // The write's own error is the one to report. Deleting the session, or erasing its user, removes what is left.
  }
}
