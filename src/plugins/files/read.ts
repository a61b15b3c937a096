import {
  type Files,
  isBinary,
  isDocument,
  MAX_DOCUMENT_BYTES,
  type Part,
  readDocument,
  sniffImageType,
  type Tool,
} from "../../kit.ts";
import { CHUNK_BYTES, type PageRequest, readPage } from "./page.ts";
import { pathSubject, placeOf, refuseSecretFile } from "./places.ts";

const DEFAULT_LINES = 2000;
/** Five megabytes once in base64, which is the least that a major provider takes. */
const MAX_IMAGE_BYTES = 3_750_000;

export interface ReadArgs {
  path: string;
  offset?: number;
  limit?: number;
  column?: number;
}

const atLeastOne = (value: number | undefined) => Math.max(1, value ?? 1);

async function readImage(files: Files, path: string, type: string): Promise<Part[]> {
  const bytes = await files.readBytes(path, { offset: 0, length: MAX_IMAGE_BYTES + 1 });
  if (bytes.length > MAX_IMAGE_BYTES) throw new Error(`${path} is an image of over 3.75 MB. Shrink it to look at it.`);
  return [{ type: "image", url: `data:${type};base64,${Buffer.from(bytes).toString("base64")}` }];
}

type Text = Pick<PageRequest, "start" | "readBytes">;

async function plainText(files: Files, path: string, start: Uint8Array): Promise<Text> {
  if (await isBinary(start)) {
    throw new Error(
      `${path} is a binary file of ${(await files.stat(path))?.size} bytes, and cannot be shown as text.`,
    );
  }
  return { start, readBytes: (range) => files.readBytes(path, range) };
}

async function documentText(files: Files, path: string, signal: AbortSignal): Promise<Text> {
  const bytes = await files.readBytes(path, { offset: 0, length: MAX_DOCUMENT_BYTES + 1 });
  const text = Buffer.from((await readDocument(bytes, { name: path, signal })).markdown.replaceAll("\0", ""));
  return {
    start: text.subarray(0, CHUNK_BYTES),
    readBytes: ({ offset, length }) => text.subarray(offset, offset + length),
  };
}

export const readFile = {
  name: "read_file",
  description:
    "Read text, PDF or Office files, with line numbers, or an image. Paths are relative to your working folder. offset (from 1) and limit count lines; column continues a long line.",
  input: {
    type: "object",
    properties: {
      path: { type: "string" },
      offset: { type: "integer" },
      limit: { type: "integer" },
      column: { type: "integer" },
    },
    required: ["path"],
  },
  strict: true,
  effect: "read",
  subject: ({ path }, ctx) => pathSubject(path, ctx),
  async run({ path: given, offset, limit, column }, ctx) {
    const { files, path } = await placeOf(given, ctx);
    await refuseSecretFile({ files, path });
    const start = await files.readBytes(path, { offset: 0, length: CHUNK_BYTES });
    if (!start.length) return "[The file is empty]";
    const imageType = sniffImageType(start);
    if (imageType) return readImage(files, path, imageType);
    const text = isDocument(start, path)
      ? await documentText(files, path, ctx.signal)
      : await plainText(files, path, start);
    const position = { line: atLeastOne(offset), column: atLeastOne(column) };
    const lines = limit !== undefined && limit > 0 ? limit : DEFAULT_LINES;
    return readPage({ ...text, ...position, limit: lines, signal: ctx.signal });
  },
} satisfies Tool<ReadArgs>;
