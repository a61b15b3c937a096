import type { CredentialSettings } from "../../core/credentials.ts";
import { BelayError, hasCode } from "../../core/errors.ts";
import type { FileScope, PutOptions, Store, StoredFile } from "../../core/store.ts";
import { digest } from "../../lib/digest.ts";
import { type Cipher, createCipher } from "./cipher.ts";

/** Encrypted JSON records, each of one user and under one name. They are files of the store. */
export interface Vault {
  readonly agent: string;
  readonly cipher: Cipher;
  readonly redirectUrl: string | undefined;
  /** Throws if no key decrypts the record. */
  get<T>(userId: string, name: string): Promise<{ value: T; version: string } | undefined>;
  put(userId: string, name: string, value: unknown, options?: PutOptions): Promise<void>;
  /** Stores what `change` makes of the record. `false` if there is no record, or `change` gave `undefined`. */
  update<T>(userId: string, name: string, change: (value: T) => T | undefined): Promise<boolean>;
  remove(userId: string, name: string): Promise<void>;
  list(userId: string, prefix?: string): Promise<StoredFile[]>;
  /** Every user who has had a record. */
  users(): AsyncIterable<string>;
  /** Encrypts a record again, unless it is under the first key. `false` if no key decrypts it. */
  rotate(userId: string, name: string): Promise<boolean>;
}

/** A store lists the files of one user at a time, so the users are listed here. Each file holds a user's id. */
const usersScope = (agent: string): FileScope => ({
  agent: `${agent}/jobs`,
  userId: "",
  area: "belay:credentialUsers",
});
const userPath = (userId: string) => digest(JSON.stringify(userId), 32);

/** Takes a user off the vault's list. The records themselves go with `store.erase`. */
export const unlistUser = (store: Store, agent: string, userId: string): Promise<void> =>
  store.files.remove(usersScope(agent), userPath(userId));

export function createVault(agent: string, { files }: Store, { key, redirectUrl }: CredentialSettings): Vault {
  const cipher = createCipher([key].flat());
  const scopeOf = (userId: string): FileScope => ({ agent, userId, area: "belay:credentials" });

  async function write(userId: string, name: string, text: string, options?: PutOptions): Promise<void> {
    await files.put(scopeOf(userId), name, cipher.encrypt(text, [agent, userId, name]), options);
  }

  async function writeIfUnchanged(userId: string, name: string, text: string, ifVersion: string): Promise<boolean> {
    try {
      await write(userId, name, text, { ifVersion });
      return true;
    } catch (error) {
      if (hasCode(error, "conflict")) return false;
      throw error;
    }
  }

  async function get<T>(userId: string, name: string) {
    const file = await files.get(scopeOf(userId), name);
    if (!file) return undefined;
    const decrypted = cipher.decrypt(file.data, [agent, userId, name]);
    if (decrypted) return { value: JSON.parse(decrypted.text) as T, version: file.version };
    throw new BelayError(
      "invalid_config",
      `The credential "${name}" cannot be decrypted. Add the key that it was stored with to the list in credentials.key, or delete the credential and set it again.`,
    );
  }

  return {
    agent,
    cipher,
    redirectUrl,
    get,
    async put(userId, name, value, options) {
      // The user is listed first, so that a crash leaves no record which a change of key would miss.
      const place = [usersScope(agent), userPath(userId)] as const;
      if (!(await files.get(...place))) {
        await files.put(...place, Buffer.from(JSON.stringify(userId)), { ifSession: options?.ifSession });
      }
      await write(userId, name, JSON.stringify(value), options);
    },
    async update<T>(userId: string, name: string, change: (value: T) => T | undefined) {
      for (;;) {
        const record = await get<T>(userId, name);
        const changed = record && change(record.value);
        if (!record || changed === undefined) return false;
        if (await writeIfUnchanged(userId, name, JSON.stringify(changed), record.version)) return true;
      }
    },
    remove: (userId, name) => files.remove(scopeOf(userId), name),
    list: (userId, prefix = "") => files.list(scopeOf(userId), prefix),
    async *users() {
      for (const { path } of await files.list(usersScope(agent), "")) {
        const file = await files.get(usersScope(agent), path);
        if (file) yield JSON.parse(Buffer.from(file.data).toString());
      }
    },
    async rotate(userId, name) {
      for (;;) {
        const file = await files.get(scopeOf(userId), name);
        if (!file) return true;
        const decrypted = cipher.decrypt(file.data, [agent, userId, name]);
        if (!decrypted) return false;
        if (decrypted.isUnderFirstKey || (await writeIfUnchanged(userId, name, decrypted.text, file.version)))
          return true;
      }
    },
  };
}
