import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Milliseconds on a clock that all of this machine's processes share. */
export const clock = () => Number(process.hrtime.bigint()) / 1e6;

/** The milliseconds of CPU, user and system, on every thread, that this process spends on `work`. */
export async function cpuMs(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

export async function wallMs(work) {
  const before = clock();
  await work();
  return clock() - before;
}

/** Bytes in use on the heap and in buffers, after a full collection. */
export async function liveBytes() {
  for (let pass = 0; pass < 3; pass++) {
    globalThis.gc();
    await new Promise(setImmediate);
  }
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

/** `fraction` is from 0 to 1. */
export function percentile(values, fraction) {
  const sorted = values.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * fraction;
  return sorted[Math.floor(place)] + (sorted[Math.ceil(place)] - sorted[Math.floor(place)]) * (place % 1);
}

export const median = (values) => percentile(values, 0.5);

/**
 * The median of what each of `{ name: async () => number }` gives. They take turns, in an order that rotates, so that
 * a change in the machine's load, and the garbage that one leaves, fall on all alike.
 */
export async function medians(contenders, { rounds = 7, warmUps = 2 } = {}) {
  const names = Object.keys(contenders);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < warmUps + rounds; round++) {
    for (const place of names.keys()) {
      const name = names[(place + round) % names.length];
      const value = await contenders[name]();
      if (round >= warmUps) samples[name].push(value);
    }
  }
  return Object.fromEntries(names.map((name) => [name, median(samples[name])]));
}

/** A new folder, removed when the process exits. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "belay-bench-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
