// The languages and subjects of a folder are judged from the start of a few of its files.
import { clip, digest, type FileInfo, type Files, hasCode, readDocument } from "../../kit.ts";
import { baseNameOf, mayHaveText } from "./folders.ts";

const SAMPLE_SIZE = 24;
const START_LENGTH = 2000;
const MAX_TEXT_BYTES = 2_000_000;
const MAX_TITLE_LENGTH = 40;
/** A document is slow to read, so only a few small ones are. The others are judged by their names. */
const DOCUMENTS = { pattern: /\.(pdf|docx|xlsx|pptx|html?)$/i, count: 3, maxBytes: 1_000_000 };

/** Tried in order. Text in Chinese often has English in it, and Japanese has Chinese characters. */
const LANGUAGES: [name: string, marks: RegExp, minShare: number][] = [
  ["Japanese", /[\p{sc=Hiragana}\p{sc=Katakana}]/gu, 0.1],
  ["Korean", /\p{sc=Hangul}/gu, 0.1],
  ["Chinese", /\p{sc=Han}/gu, 0.1],
  ["a language in Cyrillic script", /\p{sc=Cyrillic}/gu, 0.3],
  ["a language in Arabic script", /\p{sc=Arabic}/gu, 0.3],
  ["Thai", /\p{sc=Thai}/gu, 0.3],
  ["Hebrew", /\p{sc=Hebrew}/gu, 0.3],
  ["Greek", /\p{sc=Greek}/gu, 0.3],
  ["a language in Devanagari script", /\p{sc=Devanagari}/gu, 0.3],
  ["Vietnamese", /[ơưđạảấầệốộ]/gi, 0.03],
  ["English", /\b(?:the|and|of|to|is|are|for|with|you|was)\b/gi, 0.008],
  ["German", /\b(?:der|die|das|und|ist|nicht|mit|für)\b/gi, 0.008],
  ["French", /\b(?:le|les|des|est|une|pour|dans|vous)\b/gi, 0.008],
  ["Portuguese", /\b(?:não|uma|os|do|em|você)(?= )/gi, 0.008],
  ["Spanish", /\b(?:el|los|las|del|una|por)\b/gi, 0.008],
];

export interface Sample {
  title: string;
  language: string | undefined;
}

function languageOf(text: string): string | undefined {
  const count = (marks: RegExp) => text.match(marks)?.length ?? 0;
  const letters = count(/\p{L}/gu);
  return LANGUAGES.find(([, marks, minShare]) => count(marks) > letters * minShare)?.[0];
}

/** Its title or first heading; else its name, if that has a word in it; else its first words. */
function titleOf(path: string, text: string): string {
  const name = baseNameOf(path);
  const heading = /^(?:#|title:) +(.+)/m.exec(text)?.[1];
  const title = heading ?? (/\p{L}{2}/u.test(name) ? name : text.trim().split("\n", 1)[0]!);
  return clip(title.replace(/[\s"]+/g, " ").trim(), MAX_TITLE_LENGTH);
}

/** The files are chosen by a digest of their paths, so that adding another seldom changes the choice. */
export function chooseSample(listing: readonly FileInfo[]): { file: FileInfo; isRead: boolean }[] {
  const keyed = listing.filter(mayHaveText).map((file) => ({ file, key: digest(file.path) }));
  let documents = 0;
  return keyed
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .slice(0, SAMPLE_SIZE)
    .map(({ file }) => ({
      file,
      isRead: !DOCUMENTS.pattern.test(file.path) || (file.size <= DOCUMENTS.maxBytes && ++documents <= DOCUMENTS.count),
    }));
}

async function readStart(files: Files, { path, size }: FileInfo): Promise<string> {
  try {
    if (DOCUMENTS.pattern.test(path)) {
      const { markdown } = await readDocument(await files.readBytes(path), { name: path });
      return markdown.slice(0, START_LENGTH);
    }
    if (size > MAX_TEXT_BYTES) return "";
    return (await files.read(path)).slice(0, START_LENGTH);
  } catch (error) {
    // Indexing warns of a file that cannot be read.
    if (hasCode(error, "invalid_input") || hasCode(error, "not_found") || hasCode(error, "forbidden")) return "";
    throw error;
  }
}

export async function readSample(files: Files, file: FileInfo, isRead: boolean): Promise<Sample> {
  const text = isRead ? await readStart(files, file) : "";
  const title = titleOf(file.path, text);
  return { title, language: languageOf(text || title) };
}
