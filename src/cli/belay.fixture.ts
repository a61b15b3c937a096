// Runs the built command, as a user does.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { folder } from "../../test/folder.ts";

export { folder };

export const root = fileURLToPath(new URL("../..", import.meta.url));
const bin = join(root, "dist/bin.js");

/** No key or setting of the machine's, and `belay` on the PATH. */
export function cleanEnv(env: NodeJS.ProcessEnv = {}) {
  const home = folder();
  symlinkSync(bin, join(home, "belay"));
  const PATH = [home, dirname(process.execPath), process.env.PATH].join(delimiter);
  return { PATH, HOME: home, LANG: "C.UTF-8", ...env };
}

export const eventually = <T>(probe: () => T | Promise<T>) => vi.waitFor(probe, { timeout: 60_000, interval: 25 });

interface Options {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** `null` leaves standard input open. */
  input?: string | Uint8Array | null;
}

export function start(program: string, args: string[], { cwd = folder(), env, input = "" }: Options = {}) {
  const child: ChildProcess = spawn(program, args, { cwd, env: cleanEnv(env) });
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]!.setEncoding("utf8").on("data", (text) => {
      seen[name] += text;
    });
  }
  child.stdin!.on("error", () => {});
  if (input !== null) child.stdin!.end(input);
  const done = once(child, "close").then(([code]) => ({ code, ...seen }));
  onTestFinished(() => void child.kill("SIGKILL"));
  /** The first match of `pattern` on standard output. */
  const printed = (pattern: RegExp) =>
    Promise.race([
      eventually(() => pattern.exec(seen.stdout)![0]),
      done.then(({ stderr }) => Promise.reject(new Error(`It ended first: ${stderr}`))),
    ]);
  return { child, done, printed };
}

export const startBelay = (args: string[], options?: Options) => start(process.execPath, [bin, ...args], options);
export const belay = (args: string[], options?: Options) => startBelay(args, options).done;
export const shell = (line: string, options?: Options) => start("bash", ["-c", line], options).done;

/** Plain JavaScript that imports no package, so that no command has to load a compiler for it. */
export const PAY_TOOL = `import { appendFileSync } from "node:fs";
export default [
  {
    name: "pay",
    description: "Pay.",
    input: { type: "object" },
    approval: true,
    run(args) {
      console.log("paying");
      appendFileSync(new URL("paid.txt", import.meta.url), JSON.stringify(args));
      return "receipt 7";
    },
  },
];`;
