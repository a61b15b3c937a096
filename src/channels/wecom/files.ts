import { createDecipheriv, createHash } from "node:crypto";
import { unescape as decodePercents } from "node:querystring";
import { ChannelError, type ChannelHost } from "../define.ts";
import { downloadedBytes, type OutgoingFile } from "../shared/media.ts";
import type { Command } from "./connection.ts";
import type { Media } from "./read-message.ts";

const CHUNK_BYTES = 512 * 1024;
const MAX_FILE_BYTES = 20 * 1024 * 1024;
const PADDING_BLOCK_BYTES = 32;

function decrypt(encrypted: Buffer, aesKey: string): Buffer {
  const key = Buffer.from(aesKey, "base64");
  // WeCom pads to 32 bytes, and Node would accept at most 16.
  const decipher = createDecipheriv("aes-256-cbc", key, key.subarray(0, 16)).setAutoPadding(false);
  const padded = Buffer.concat([decipher.update(encrypted), decipher.final()]);
  const padding = padded.at(-1);
  if (!padding || padding > PADDING_BLOCK_BYTES) throw new Error("The file from WeCom could not be decrypted.");
  return padded.subarray(0, -padding);
}

function fileNameOf(headers: Headers): string | undefined {
  const disposition = headers.get("content-disposition") ?? "";
  const [, name] = disposition.match(/filename\*=UTF-8''([^;]+)/i) ?? disposition.match(/filename="?([^";]+)/i) ?? [];
  return name && decodePercents(name);
}

export async function download(
  host: ChannelHost,
  { url, aeskey }: Media,
  signal: AbortSignal,
): Promise<{ data: Uint8Array; name?: string }> {
  const response = await host.fetch(url, { signal });
  const bytes = await downloadedBytes(response);
  return { data: aeskey ? decrypt(bytes, aeskey) : bytes, name: fileNameOf(response.headers) };
}

/** Returns the media id. */
export async function upload(
  command: Command,
  type: "image" | "file",
  { name, data, signal }: OutgoingFile,
): Promise<string> {
  if (!data.length || data.length > MAX_FILE_BYTES) {
    throw new ChannelError("rejected", "WeCom takes no file that is empty or over 20 MB.");
  }
  const md5 = createHash("md5").update(data).digest("hex");
  const chunkCount = Math.ceil(data.length / CHUNK_BYTES);
  const start = { type, filename: name, total_size: data.length, total_chunks: chunkCount, md5 };
  const { upload_id } = await command<{ upload_id: string }>("aibot_upload_media_init", start, signal);
  for (let index = 0; index < chunkCount; index++) {
    const chunk = Buffer.from(data.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES));
    const body = { upload_id, chunk_index: index, base64_data: chunk.toString("base64") };
    await command("aibot_upload_media_chunk", body, signal);
  }
  const { media_id } = await command<{ media_id: string }>("aibot_upload_media_finish", { upload_id }, signal);
  return media_id;
}
