import { randomFillSync } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Logger } from "../core/logger.ts";
import type { World } from "../engine/run.ts";

const ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const ID_LENGTH = 12;

/** The real clock, randomness and ids. Random bytes are fetched in batches, because each fetch is slow. */
export function realWorld(): World {
  const pool = Buffer.alloc(ID_LENGTH * 64);
  let used = pool.length;
  return {
    now: Date.now,
    random: Math.random,
    unique() {
      if (used === pool.length) {
        randomFillSync(pool);
        used = 0;
      }
      let id = "";
      while (id.length < ID_LENGTH) id += ALPHABET[pool[used++]! % ALPHABET.length];
      return id;
    },
  };
}

const WARNINGS_REMEMBERED = 200;

/** Prints each warning and error once, since most would otherwise repeat at every turn. */
export function stderrLogger(): Logger {
  const printed = new LRUCache<string, true>({ max: WARNINGS_REMEMBERED });
  const print = (_fields: unknown, message: string) => {
    if (printed.get(message)) return;
    printed.set(message, true);
    console.error(`belay: ${message}`);
  };
  return { debug() {}, info() {}, warn: print, error: print };
}
