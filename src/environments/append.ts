import { hasCode } from "../core/errors.ts";
import type { Files } from "../core/workspace.ts";
import { decodeText, detectEncoding, encodeText } from "../lib/encoding.ts";

/** `text` in the encoding of the file that starts with `start`, or `undefined` if that encoding cannot hold it. */
export async function encodeLike(start: Uint8Array, text: string): Promise<Uint8Array | undefined> {
  const encoding = await detectEncoding(start);
  return encodeText(text, encoding).catch(() => undefined);
}

/** Appends by writing the file again, until no other writer has come between. */
export async function appendByRewriting(
  files: Pick<Files, "stat" | "readBytes" | "write">,
  path: string,
  text: string,
): Promise<void> {
  for (;;) {
    try {
      const info = await files.stat(path);
      const before = info ? await files.readBytes(path) : new Uint8Array();
      const added = await encodeLike(before, text);
      const after = added ? Buffer.concat([before, added]) : (await decodeText(before)).text + text;
      return await files.write(path, after, { ifVersion: info?.version ?? null });
    } catch (error) {
      if (!hasCode(error, "conflict")) throw error;
    }
  }
}
