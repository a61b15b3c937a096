// Processes on one memory store and a fake clock. Each can be killed, paused or given a failing store at any point.
import { vi } from "vitest";
import { BelayError } from "../../src/core/errors.ts";
import { loadWorkflowEngine } from "../../src/engine/tools/run-tool-calls.ts";
import { parts } from "../../src/react.ts";
import { bootAgent } from "../../src/runtime/boot.ts";
import { createMemoryStore } from "../../src/stores/memory/index.ts";
import { keptLog } from "../agents.ts";
import { createPort } from "./port.ts";

// Loading takes real time, which would make a run depend on more than its seed.
await loadWorkflowEngine();

export const LEASE_MS = 1000;
export const STORE_CALLS = [
  "deliver",
  "inbox",
  "acquire",
  "renew",
  "commit",
  "release",
  "due",
  "read",
  "checkpoint",
  "get",
];

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const away = () => new BelayError("store_unavailable", "The store is away.");
export const full = () => new BelayError("store_error", "The disk is full.");

export function seeded(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const random = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  return { random, pick: (list) => list[Math.floor(random() * list.length)] };
}

/** Work that takes real time, such as a script in its thread. The clock does not move while there is any. */
export const realWork = new Set<Promise<unknown>>();

/** Moves the clock until `work` settles, and fails if that takes a simulated ten minutes. */
export async function settled(work, what = "The work") {
  let done = false;
  const result = Promise.resolve(work).finally(() => {
    done = true;
  });
  result.catch(() => {});
  for (let ms = 0; !done; ms += 50) {
    if (ms > 600_000) throw new Error(`${what} hangs.`);
    if (realWork.size) await Promise.all(realWork);
    await vi.advanceTimersByTimeAsync(ms ? 50 : 0);
  }
  return result;
}

/** Use it under `vi.useFakeTimers()`. */
export function createCluster(seed = 0) {
  vi.clearAllTimers();
  vi.setSystemTime(1_700_000_000_000);
  const { random, pick } = seeded(seed);
  const store = createMemoryStore({ now: () => Date.now() });
  const port = createPort();
  /** Each item that the store has accepted from a caller, in order. */
  const arrivals = [];
  let serial = 0;
  const world = { now: () => Date.now(), random, unique: () => String(++serial).padStart(12, "0") };

  /**
   * `at(point, process, detail)` runs on both sides of each effect and each of `storeCalls`, and may wait, throw or kill.
   * `optionsOf(pass)` gives the agent's model and tools.
   */
  async function start({
    at = (..._) => {},
    storeCalls = STORE_CALLS,
    optionsOf = port.agentOptions,
    ...options
  } = {}) {
    let unwatch = () => {};
    const process = {
      dead: false,
      agent: undefined,
      log: keptLog(),
      kill() {
        process.dead = true;
        unwatch();
      },
    };

    async function pass(point, detail?) {
      if (!process.dead) await at(point, process, detail);
      // A promise of its own: a shared one would keep every dead process in memory.
      if (process.dead) await new Promise(() => {});
    }

    const own = { ...store, watch: (listener) => (unwatch = store.watch(listener)) };
    Object.assign(own, { files: { ...store.files }, usage: { ...store.usage } });
    for (const name of storeCalls) {
      const [method, part] = name.split(".").reverse();
      const owner = part ? own[part] : own;
      const call = owner[method];
      owner[method] = async (...args) => {
        await pass(`before ${name}`, args);
        const result = await call(...args);
        if (name === "deliver" && result) {
          const { key, items } = args[0];
          for (const { id, data } of items) arrivals.push({ id, sessionId: key.sessionId, ...JSON.parse(data) });
        }
        await pass(`after ${name}`, args);
        return result;
      };
    }
    const settings = { ...optionsOf(pass), store: own, leaseMs: LEASE_MS, logger: process.log, ...options };
    process.agent = await bootAgent(settings, { ...parts, world });
    return process;
  }

  return { store, port, arrivals, cancelledTimers: new Set(), random, pick, start };
}
