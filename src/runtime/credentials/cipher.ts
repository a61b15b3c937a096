import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";

// Encrypted bytes are: a version (1 byte), the nonce (12), the tag (16) and the text. This is part of the stored format.

const VERSION = 1;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const TAG_START = 1 + NONCE_BYTES;
const TEXT_START = TAG_START + TAG_BYTES;

/** `place` says where the bytes belong. They cannot be decrypted for any other place. */
export interface Cipher {
  encrypt(text: string, place: string[]): Buffer;
  /** `undefined` if no key fits. */
  decrypt(bytes: Uint8Array, place: string[]): { text: string; isUnderFirstKey: boolean } | undefined;
}

const deriveKey = (text: string) => Buffer.from(hkdfSync("sha256", text, "", "belay credentials", 32));
const placeBytes = (place: string[]) => Buffer.from(JSON.stringify(place));

function decryptWith(key: Buffer, bytes: Uint8Array, place: string[]): string | undefined {
  try {
    const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(1, TAG_START), { authTagLength: TAG_BYTES });
    decipher.setAAD(placeBytes(place)).setAuthTag(bytes.subarray(TAG_START, TEXT_START));
    return Buffer.concat([decipher.update(bytes.subarray(TEXT_START)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}

/** AES-256-GCM. The first key encrypts, and every key decrypts. */
export function createCipher(keyTexts: string[]): Cipher {
  const keys = keyTexts.map(deriveKey);
  return {
    encrypt(text, place) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv("aes-256-gcm", keys[0]!, nonce).setAAD(placeBytes(place));
      const encrypted = Buffer.concat([cipher.update(text), cipher.final()]);
      return Buffer.concat([Buffer.of(VERSION), nonce, cipher.getAuthTag(), encrypted]);
    },
    decrypt(bytes, place) {
      if (bytes[0] !== VERSION) return undefined;
      for (const [index, key] of keys.entries()) {
        const text = decryptWith(key, bytes, place);
        if (text !== undefined) return { text, isUnderFirstKey: index === 0 };
      }
      return undefined;
    },
  };
}
