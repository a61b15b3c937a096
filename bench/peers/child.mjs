import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { clock } from "../kit/index.mjs";
import { environmentOf, LOOPBACK_ONLY } from "./home.mjs";

/** A contender that hangs is killed after this long, so that the run goes on. */
export const LIFE_MS = Number(process.env.BENCH_TIMEOUT_S ?? 60) * 1000;
const KEPT_OUTPUT = 2000;

/** Starts a contender's process, in its own home. `BENCH_NODE_FLAGS` adds flags for Node, such as `--cpu-prof`. */
export function startChild({ script, args = [], env, preload, folders }) {
  const imports = [LOOPBACK_ONLY, preload].filter(Boolean).flatMap((url) => ["--import", url]);
  const startedAt = clock();
  const child = fork(script, args, {
    cwd: folders.home,
    env: { ...environmentOf(folders), ...env },
    execArgv: [...imports, ...(process.env.BENCH_NODE_FLAGS?.split(" ") ?? [])],
    stdio: ["ignore", "pipe", "pipe", "ipc"],
    timeout: LIFE_MS,
    killSignal: "SIGKILL",
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      output = (output + text).slice(-KEPT_OUTPUT);
    });
  }
  const exited = new Promise((resolve) => child.once("exit", (code, signal) => resolve(signal ?? code)));

  /** What `work` gives, unless the process ends first. An error shows the process's last output. */
  async function whileAlive(work) {
    try {
      return await Promise.race([work, exited.then((how) => assert.fail(`its process ended (${how})`))]);
    } catch (error) {
      throw new Error([error.message, error.cause?.message, output].filter(Boolean).join("\n"), { cause: error });
    }
  }

  return {
    startedAt,
    whileAlive,
    async ask(message) {
      // An error in sending means that the process has ended, which `whileAlive` reports.
      child.send(message, () => {});
      return (await whileAlive(once(child, "message")))[0];
    },
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      await exited;
    },
  };
}
