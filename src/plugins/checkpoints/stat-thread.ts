// A checkpoint of an unchanged project is nearly all `lstat` calls, so a second thread makes half of them. Node's own
// pool is no use for this: a call through it costs the main thread more than the call itself.
import { once } from "node:events";
import type { Stats } from "node:fs";
import { MessageChannel, Worker } from "node:worker_threads";

const IDLE_MS = 60_000;
const FIELDS = ["mode", "ino", "size", "ctimeMs", "birthtimeMs"] as const;

export type ShortStats = Pick<Stats, (typeof FIELDS)[number]>;

const SOURCE = `
const { lstatSync } = require("node:fs");
const { parentPort, workerData: fields } = require("node:worker_threads");
parentPort.on("message", ({ joined, port }) => {
  const paths = joined.split("\\0");
  const values = new Float64Array(paths.length * fields.length);
  for (const [index, path] of paths.entries()) {
    try {
      const stats = lstatSync(path);
      values.set(fields.map((field) => stats[field]), index * fields.length);
    } catch {}
  }
  port.postMessage(values, [values.buffer]);
});`;

let thread: { worker: Worker; idleTimer: NodeJS.Timeout } | undefined;

function startThread() {
  const worker = new Worker(SOURCE, { eval: true, execArgv: [], workerData: FIELDS });
  function end(): void {
    if (thread?.worker === worker) thread = undefined;
    void worker.terminate();
  }
  worker.on("error", end).unref();
  return { worker, idleTimer: setTimeout(end, IDLE_MS).unref() };
}

async function ask(paths: string[]): Promise<Float64Array | undefined> {
  thread ??= startThread();
  thread.idleTimer.refresh();
  const { port1, port2 } = new MessageChannel();
  thread.worker.postMessage({ joined: paths.join("\0"), port: port2 }, [port2]);
  const [values] = await Promise.race([once(port1, "message"), once(port1, "close")]);
  port1.close();
  return values instanceof Float64Array ? values : undefined;
}

/** Gives the stats of each path by its index. Where it has none, for whatever reason, the caller must look itself. */
export async function statInThread(paths: string[]): Promise<(index: number) => ShortStats | undefined> {
  const values = await ask(paths).catch(() => undefined);
  return (index) => {
    const at = index * FIELDS.length;
    if (!values?.[at]) return undefined;
    const value = (field: number) => values[at + field]!;
    return { mode: value(0), ino: value(1), size: value(2), ctimeMs: value(3), birthtimeMs: value(4) };
  };
}
