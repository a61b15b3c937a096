import { closeSync, lstatSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errnoOf } from "./errors.ts";

/** Starts the names of locks and half-written files, which no listing shows. */
export const TEMP_PREFIX = ".belay-tmp-";

const STALE_MS = 5000;

/** Runs `act` while no other process does so in this folder. It cannot await, so the lock is held for microseconds. */
export async function withFolderLock<T>(folder: string, act: () => T): Promise<T> {
  const lock = join(folder, `${TEMP_PREFIX}lock`);
  for (;;) {
    try {
      closeSync(openSync(lock, "wx"));
      break;
    } catch (error) {
      if (errnoOf(error) !== "EEXIST") throw error;
    }
    const held = lstatSync(lock, { throwIfNoEntry: false });
    if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_MS) rmSync(lock, { force: true, recursive: true });
    else await sleep(1 + Math.random() * 4);
  }
  try {
    return act();
  } finally {
    rmSync(lock, { force: true });
  }
}
