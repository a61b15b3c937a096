import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { linkedController, unlessAborted } from "../abort.ts";
import type { ParseRequest, ParseResponse } from "./formats.ts";

const THREADS = 4;
const TIME_MS = 60_000;
const HEAP_MB = 512;
/** A heap limit does not count buffers, so the growth of the whole process is watched too. */
const GROWTH_BYTES = 768 * 1024 * 1024;
const WATCH_MS = 50;
/** An idle thread is kept this long, so that a folder of documents does not start one for each. */
const IDLE_MS = 3000;

const TOO_SLOW = `takes more than ${TIME_MS / 1000} seconds to read. Split it.`;
const TOO_LARGE = "takes too much memory to read: it is too large once unpacked. Split it.";

const idle = new Map<Worker, NodeJS.Timeout>();
const waiting: (() => void)[] = [];
let busy = 0;

function startThread(): Worker {
  const options = { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: HEAP_MB } };
  if (!import.meta.url.endsWith(".ts")) return new Worker(new URL("./document-thread.js", import.meta.url), options);
  // Run from the source, as in tests. Node 20 cannot load TypeScript by itself.
  const from = JSON.stringify(import.meta.url);
  const source = `require("node:module").createRequire(${from})("jiti").createJiti(${from}).import("./document-thread.ts")`;
  return new Worker(source, { ...options, eval: true });
}

function takeThread(): Worker {
  for (const [worker, timer] of idle) {
    clearTimeout(timer);
    idle.delete(worker);
    return worker;
  }
  const worker = startThread();
  return worker.on("error", () => idle.delete(worker));
}

function keepThread(worker: Worker): void {
  const timer = setTimeout(() => {
    idle.delete(worker);
    void worker.terminate();
  }, IDLE_MS);
  idle.set(worker, timer.unref());
  worker.unref();
}

async function parseWithinLimits(request: ParseRequest, signal: AbortSignal): Promise<ParseResponse> {
  signal.throwIfAborted();
  const worker = takeThread();
  const { controller: stop, unlink } = linkedController(signal);
  const memoryBefore = process.memoryUsage.rss();
  const deadline = setTimeout(() => stop.abort(TOO_SLOW), TIME_MS);
  const memoryWatch = setInterval(() => {
    if (process.memoryUsage.rss() - memoryBefore > GROWTH_BYTES * busy) stop.abort(TOO_LARGE);
  }, WATCH_MS);
  try {
    worker.postMessage(request);
    const [response] = await once(worker, "message", { signal: stop.signal });
    keepThread(worker);
    return response;
  } catch (error) {
    await worker.terminate();
    signal.throwIfAborted();
    if (stop.signal.aborted) return { problem: stop.signal.reason };
    if ((error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY") return { problem: TOO_LARGE };
    throw error;
  } finally {
    clearTimeout(deadline);
    clearInterval(memoryWatch);
    unlink();
  }
}

/** Parses off the main thread, under limits of time and memory. It waits while all threads are busy. */
export function parseInThread(
  request: ParseRequest,
  signal: AbortSignal = new AbortController().signal,
): Promise<ParseResponse> {
  async function waitAndParse(): Promise<ParseResponse> {
    while (busy >= THREADS) await new Promise<void>((resolve) => waiting.push(resolve));
    busy++;
    try {
      return await parseWithinLimits(request, signal);
    } finally {
      busy--;
      waiting.shift()?.();
    }
  }
  return unlessAborted(signal, waitAndParse());
}
