// A callback's token is a session's ids and a secret, encrypted with the agent's link key. So any node can find the
// session, the system that is given the token learns no id, and only the log says which secret is good.
import { createCipheriv, createDecipheriv, hkdfSync } from "node:crypto";
import type { CallbackAddress } from "../../session/callbacks.ts";
import type { Runtime } from "../runtime.ts";
import { loadLinkKey } from "./link-key.ts";

/** AES key wrap (RFC 3394), with its standard initial value. It detects changes, and equal texts give equal bytes. */
const CIPHER = "id-aes256-wrap";
const INITIAL_VALUE = Buffer.alloc(8, 0xa6);
/** The text is padded to a multiple of this, so that a token does not show how long the ids are. */
const BLOCK_BYTES = 64;

async function loadKey({ store, name }: Runtime): Promise<Buffer> {
  return Buffer.from(hkdfSync("sha256", await loadLinkKey(store, name), "", "belay callbacks", 32));
}

export async function callbackPath(runtime: Runtime, { userId, sessionId, secret }: CallbackAddress): Promise<string> {
  const json = JSON.stringify([userId, sessionId, secret]);
  const padded = Buffer.alloc(Math.ceil(Buffer.byteLength(json) / BLOCK_BYTES) * BLOCK_BYTES, " ");
  padded.write(json);
  const cipher = createCipheriv(CIPHER, await loadKey(runtime), INITIAL_VALUE);
  const token = Buffer.concat([cipher.update(padded), cipher.final()]).toString("base64url");
  return `/v1/agents/${encodeURIComponent(runtime.name)}/callbacks/${token}`;
}

/** `undefined` if this is not the last part of a path that `callbackPath` made for this agent. */
export async function readCallbackToken(runtime: Runtime, token: string): Promise<CallbackAddress | undefined> {
  const bytes = Buffer.from(token, "base64url");
  if (bytes.toString("base64url") !== token) return undefined;
  const decipher = createDecipheriv(CIPHER, await loadKey(runtime), INITIAL_VALUE);
  try {
    const [userId, sessionId, secret] = JSON.parse(
      Buffer.concat([decipher.update(bytes), decipher.final()]).toString(),
    );
    return { userId, sessionId, secret };
  } catch {
    return undefined;
  }
}
