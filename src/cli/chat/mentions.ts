import { attachmentPart, escapeForTag } from "../../core/attachments.ts";
import { type Content, type Part, partsOf } from "../../core/message.ts";
import type { Permissions } from "../../core/permissions.ts";
import type { Environment } from "../../core/workspace.ts";
import { isBinary } from "../../lib/encoding.ts";
import { attachmentId } from "../../lib/show-attachments.ts";
import { head } from "../../lib/text.ts";
import { restrictsReading } from "./restrictions.ts";

/** `@path` or `@"a path"`, but not the middle of an email address. Chinese text has no space before it. */
const MENTION = /(?<![\w@])@(?:"([^"\n]+)"|([^\s"@]+))/g;
const MAX_FILES = 20;
const MAX_PATH_CHARS = 300;
const MAX_FILE_BYTES = 2 * 2 ** 20;
const MAX_FILE_CHARS = 30_000;

/** The word, and each start of it that ends before punctuation or Chinese text. The longest is first. */
function pathsIn(word: string): string[] {
  const start = word.slice(0, MAX_PATH_CHARS);
  const ends = [...start.matchAll(/[^\w/.-]|\.+$/g)].map(({ index }) => index).filter(Boolean);
  return [start, ...ends.reverse().map((end) => start.slice(0, end))];
}

async function findFile(files: Environment, paths: string[]) {
  for (const path of paths) {
    const info = await files.stat(path).catch(() => undefined);
    if (info?.kind === "file") return { path, size: info.size };
  }
  return undefined;
}

async function bodyOf(files: Environment, path: string, size: number): Promise<string> {
  const isText = size <= MAX_FILE_BYTES && !(await isBinary(await files.readBytes(path)));
  if (!isText) return "[It is large, or not plain text. Read it with read_file.]";
  const text = await files.read(path);
  if (text.length <= MAX_FILE_CHARS) return text.trimEnd();
  return `${head(text, MAX_FILE_CHARS)}\n[This is the start of ${text.length} characters. Read the rest with read_file.]`;
}

/** The message, followed by the text of each file that it names with `@`. A word that names no file is left alone. */
export async function withMentionedFiles(
  message: string,
  files: Environment,
  permissions: Permissions,
  warn: (text: string) => void,
): Promise<Content> {
  const attached = new Map<string, Part>();
  for (const [, quoted, word] of message.matchAll(MENTION)) {
    const found = await findFile(files, quoted ? [quoted] : pathsIn(word!));
    if (!found) continue;
    const { path } = (await files.locate?.(found.path)) ?? found;
    if (attached.has(path)) continue;
    if (attached.size === MAX_FILES) {
      warn(`Only the first ${MAX_FILES} files are sent with a message.`);
      break;
    }
    // The message may have been pasted, so naming a file does not lift a rule.
    if (restrictsReading(permissions.deny, path, found.path, files.folder)) {
      warn(`${found.path} is not sent, because a rule denies reading it.`);
      continue;
    }
    const name = escapeForTag(path);
    const body = await bodyOf(files, path, found.size);
    attached.set(path, attachmentPart({ id: attachmentId(body), name, path: name }, body));
  }
  return attached.size ? [...partsOf(message), ...attached.values()] : message;
}
