import type { ChannelAdapter } from "../define.ts";

const MAX_IMAGE_BYTES = 10 * 1024 * 1024;

export type OutgoingFile = Parameters<NonNullable<ChannelAdapter["sendFile"]>>[1];

/** The name of an image that arrives without one. */
export const IMAGE_NAME = "image.png";

/** Whether DingTalk, Feishu and WeCom can show the file as an image. Any other is sent as a file. */
export function showsAsImage({ mediaType, data }: OutgoingFile): boolean {
  return ["image/png", "image/jpeg"].includes(mediaType) && data.length <= MAX_IMAGE_BYTES;
}

export async function downloadedBytes(response: Response): Promise<Buffer> {
  if (!response.ok) throw new Error(`The download failed with status ${response.status}.`);
  return Buffer.from(await response.arrayBuffer());
}
