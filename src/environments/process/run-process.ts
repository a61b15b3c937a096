import { spawn } from "node:child_process";
import { constants } from "node:os";
import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { BelayError, messageOf } from "../../core/errors.ts";
import type { ExecOptions, ExecResult } from "../../core/workspace.ts";
import { MAX_DELAY_MS } from "../../lib/check.ts";
import { withoutInherited } from "./descriptors.ts";
import { createOutputBuffer, createOutputDecoder } from "./output.ts";

/** From SIGTERM to SIGKILL; and how long output may go on after the command has ended. */
const GRACE_MS = 300;
const LAST_WAIT_MS = 500;
/** From closing a script's input to SIGKILL. The end of the input may have to cross a network. */
const SCRIPT_GRACE_MS = 3000;

export interface Launch {
  argv: string[];
  env: Record<string, string | undefined>;
  cwd?: string;
  /** Holds a pipe open as descriptor 3, which closes when this process dies. */
  lifeline?: boolean;
  /** Texts that the program reads from descriptor 3 and the next ones. Not together with `lifeline`. */
  files?: string[];
  /** Written to standard input, which then stays open. The script must stop when its input ends. */
  script?: string;
  /** Gets the id of the process, which is that of its group too. Returns what to do when it has ended. */
  watch?(pid: number): () => void;
}

/** Runs a program in a process group of its own, which is killed when it ends, times out or is aborted. */
export function runProcess(launch: Launch, options: Omit<ExecOptions, "env">): Promise<ExecResult> {
  const { signal, timeoutMs, onOutput } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const [program, ...args] = launch.argv;
    const { script, files = [] } = launch;
    const extraPipes = Array<"pipe">(launch.lifeline ? 1 : files.length).fill("pipe");
    const child = spawn(program!, args, {
      cwd: launch.cwd,
      env: launch.env,
      detached: true,
      windowsHide: true,
      stdio: withoutInherited([script === undefined ? "ignore" : "pipe", "pipe", "pipe", ...extraPipes]),
    });
    // A program that ends before it has read its input says why in its output.
    child.stdin?.on("error", () => {}).write(script);
    for (const [index, text] of files.entries()) {
      (child.stdio?.[3 + index] as Writable | undefined)?.on("error", () => {}).end(text);
    }
    const stopWatching = child.pid === undefined ? undefined : launch.watch?.(child.pid);
    const output = createOutputBuffer(options.maxOutputChars);
    let stopped: "timeout" | "abort" | undefined;
    let grace: NodeJS.Timeout | undefined;

    /** Whether anything of the group was left to get the signal. */
    function killGroup(how: NodeJS.Signals | 0): boolean {
      try {
        return child.pid !== undefined && process.kill(-child.pid, how);
      } catch {
        return false;
      }
    }
    function stop(why: typeof stopped) {
      stopped ??= why;
      if (child.stdin) {
        child.stdin.end();
        grace ??= setTimeout(() => child.kill("SIGKILL"), SCRIPT_GRACE_MS);
        return;
      }
      killGroup("SIGTERM");
      grace ??= setTimeout(killGroup, GRACE_MS, "SIGKILL");
    }
    const abort = () => stop("abort");
    const deadline = setTimeout(stop, Math.min(timeoutMs, MAX_DELAY_MS), "timeout");
    signal?.addEventListener("abort", abort);
    function clearTimers() {
      clearTimeout(deadline);
      clearTimeout(grace);
      signal?.removeEventListener("abort", abort);
    }

    // Decoding may have to load a library, so packets are chained to keep their order.
    let outputHandled = Promise.resolve();
    for (const stream of [child.stdout, child.stderr]) {
      const decode = createOutputDecoder();
      const take = (packet?: Buffer) => {
        outputHandled = outputHandled
          .then(async () => {
            const text = await decode(packet);
            output.add(text);
            if (text) onOutput?.(text);
          })
          .catch((error) => {
            stop("abort");
            reject(error);
          });
      };
      stream?.on("data", take).on("end", take);
    }
    child.on("error", (cause) => {
      clearTimers();
      reject(new BelayError("sandbox_error", `The command could not be started: ${messageOf(cause)}`, { cause }));
    });
    child.on("exit", () => {
      clearTimers();
      stopWatching?.();
      killGroup("SIGKILL");
      // A process that has left the group may hold the pipes open. What they hold already is read first.
      const closePipes = () => {
        for (const stream of child.stdio) stream?.destroy();
      };
      grace = setTimeout(setImmediate, GRACE_MS, closePipes);
    });
    child.on("close", async (code, killedBy) => {
      await outputHandled;
      clearTimers();
      // A killed sandbox takes a moment to empty, and must not touch its files after it is reported stopped.
      for (let waited = 0; stopped && waited < LAST_WAIT_MS && killGroup(0); waited += 10) await sleep(10);
      if (stopped === "abort") return reject(signal?.reason);
      const exitCode = stopped ? null : (code ?? 128 + constants.signals[killedBy!]);
      resolve({ ...output.result(), exitCode, timedOut: stopped === "timeout" });
    });
  });
}
