import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { BelayError, messageOf } from "../../core/errors.ts";
import { tail } from "../../lib/text.ts";
import type { Closable } from "../scopes.ts";
import type { Launch } from "./run-process.ts";

const START_TIMEOUT_MS = 60_000;
const CLOSE_TIMEOUT_MS = 10_000;

interface Keeper extends Closable {
  /** What followed `ready:` on the program's line. */
  answer: string;
}

/**
 * Starts a program that holds a sandbox open. It must print a line that starts with `ready:`, and end when its input
 * does. So it ends with this process, even after SIGKILL.
 */
export function startKeeper({ argv: [program, ...args], env, script = "" }: Launch): Promise<Keeper> {
  return new Promise((resolve, reject) => {
    const child = spawn(program!, args, { env, detached: true, windowsHide: true });
    const kill = () => child.kill("SIGKILL");
    const deadline = setTimeout(kill, START_TIMEOUT_MS);
    let output = "";
    let errors = "";
    let hasEnded = false;

    const ended = new Promise<void>((done) => {
      const end = (why: string) => {
        hasEnded = true;
        clearTimeout(deadline);
        reject(new BelayError("sandbox_error", `The sandbox could not be started: ${why}`));
        done();
      };
      child.on("error", (error) => end(messageOf(error)));
      // Its last output may arrive just after its exit.
      child.on("exit", () => setImmediate(() => end(errors.trim() || `${program} gave no answer.`)));
    });

    async function close(): Promise<void> {
      const timer = setTimeout(kill, CLOSE_TIMEOUT_MS);
      child.stdin.end();
      await ended;
      clearTimeout(timer);
    }

    child.stdin.on("error", () => {}).write(script);
    child.stderr.setEncoding("utf8").on("data", (text) => {
      errors = tail(errors + text, 600);
    });
    child.stdout.setEncoding("utf8").on("data", (text) => {
      output = tail(output + text, 8192);
      const answer = /^ready:(.*)\n/m.exec(output)?.[1];
      if (answer === undefined) return;
      clearTimeout(deadline);
      // An idle sandbox must not keep a program from exiting.
      child.unref();
      for (const stream of child.stdio) (stream as Socket).unref();
      resolve({ answer, hasEnded: () => hasEnded, close });
    });
  });
}
