import { spawn } from "node:child_process";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { BelayError, messageOf } from "../core/errors.ts";
import type { ExecOptions, ExecResult } from "../core/workspace.ts";
import { head, tail } from "../lib/text.ts";
import { createOutputDecoder } from "./output.ts";

/** Characters kept from each end of a command's output. */
const KEPT_CHARS = 48_000;
/** From SIGTERM to SIGKILL; and how long output may go on after the command has ended. */
const GRACE_MS = 300;
const LAST_WAIT_MS = 500;

export interface Launch {
  argv: string[];
  env: Record<string, string | undefined>;
  cwd?: string;
  /** Holds a pipe open as descriptor 3, which closes when this process dies. */
  lifeline?: boolean;
}

export const shellQuote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/**
 * Runs `command` with bash where there is one, with standard error merged so that the order holds. The outer shell
 * stays, so that the command is never a sandbox's first process, which signals do not reach.
 */
export const inShell = (command: string): string[] => [
  "/bin/sh",
  "-c",
  'exec 2>&1; trap : TERM; command -v bash >/dev/null && shell=bash || shell=/bin/sh; $shell -c "$1"; exit $?',
  "sh",
  command,
];

/** Puts a watcher beside `argv` that runs `cleanup` and kills the group if this process dies, even by SIGKILL. */
export function withWatchdog(launch: Launch, cleanup = ":"): Launch {
  const script = [
    `(trap '' TERM INT HUP; read _ <&3; ${cleanup}; kill -KILL 0) >/dev/null 2>&1 &`,
    'trap : TERM; exec 4>&2 2>/dev/null; ("$@" 2>&4 3<&- 4>&-); status=$?',
    "kill -KILL $!; wait $!; exit $status",
  ];
  return { ...launch, argv: ["/bin/sh", "-c", script.join("\n"), "sh", ...launch.argv], lifeline: true };
}

/** The locale and time zone: all that a command gets of the host's variables, besides `PATH` and `HOME`. */
export function localeVariables(): Record<string, string | undefined> {
  const names = Object.keys(process.env).filter((name) => LOCALE.test(name));
  return { LANG: "C.UTF-8", ...Object.fromEntries(names.map((name) => [name, process.env[name]])) };
}

const LOCALE = /^(LANG|LANGUAGE|TZ|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME))$/;

function boundedText() {
  let start = "";
  let end = "";
  let total = 0;
  return {
    add(text: string) {
      const first = total === start.length ? head(text, KEPT_CHARS - start.length) : "";
      start += first;
      end += text.slice(first.length);
      total += text.length;
      if (end.length > 4 * KEPT_CHARS) end = tail(end, KEPT_CHARS);
    },
    text() {
      const last = tail(end, KEPT_CHARS);
      const dropped = total - start.length - last.length;
      return dropped ? `${start}\n[${dropped} characters left out]\n${last}` : start + last;
    },
  };
}

/** Runs a program in a process group of its own, which is killed when it ends, times out or is aborted. */
export function runProcess(launch: Launch, options: Omit<ExecOptions, "env">): Promise<ExecResult> {
  const { signal, timeoutMs, onOutput } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const [program, ...args] = launch.argv;
    const child = spawn(program!, args, {
      cwd: launch.cwd,
      env: launch.env,
      detached: true,
      stdio: launch.lifeline ? ["ignore", "pipe", "pipe", "pipe"] : ["ignore", "pipe", "pipe"],
    });
    const output = boundedText();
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
      killGroup("SIGTERM");
      grace ??= setTimeout(killGroup, GRACE_MS, "SIGKILL");
    }
    const abort = () => stop("abort");
    const deadline = setTimeout(stop, Math.min(timeoutMs, 2 ** 31 - 1), "timeout");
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
      resolve({ output: output.text(), exitCode, timedOut: stopped === "timeout" });
    });
  });
}
