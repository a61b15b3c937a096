import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { posix } from "node:path";
import { BelayError } from "../../core/errors.ts";
import { tail } from "../../lib/text.ts";
import { MAX_FILE_BYTES, tooLarge } from "../file-bytes.ts";
import { startKeeper } from "../process/keeper.ts";
import { createOutputBuffer } from "../process/output.ts";
import { runProcess } from "../process/run-process.ts";
import { inShell, localeVariables, shellQuote } from "../process/shell.ts";
import type { RemoteSandbox } from "./sandbox.ts";
import { inOwnGroup, KILL_PID } from "./scripts.ts";

// Every script goes to `sh` on standard input. `ssh` would parse arguments again and `kubectl` would not, and
// arguments are visible to other users of the machine. A script is one block, so the shell reads all of it first.
// It prints a random mark before its output, since a login may print a greeting.

const TRANSFER_TIMEOUT_MS = 600_000;
const block = (lines: string[]) => `{\n${lines.join("\n")}\n}\n`;

/** Makes the sandbox's folder, and removes it when the connection ends. The rename makes it vanish at once. */
const KEEP_FOLDER = block([
  "trap '' HUP PIPE",
  'home=$(mktemp -d -t belay.XXXXXXXX) && mkdir "$home/room" "$home/tmp" || exit',
  "printf '\\nready:%s\\n' \"$home\"",
  "read _",
  'mv "$home" "$home.old"; chmod -R u+rwx "$home.old"; rm -rf "$home.old"; exit',
]);

/** A new folder on the machine that `prefix` reaches. */
export async function openThroughCommand(prefix: string[]): Promise<RemoteSandbox> {
  const launch = { argv: [...prefix, "sh"], env: process.env };
  const keeper = await startKeeper({ ...launch, script: KEEP_FOLDER });
  const enter = `cd ${shellQuote(`${keeper.answer}/room`)} || exit`;

  const failure = (said: string) => new BelayError("sandbox_error", said.trim() || `${prefix[0]} gave no answer.`);

  /** Runs `script` with `input`, and gives what it prints. */
  async function transfer(path: string, script: string, input?: Uint8Array): Promise<Buffer> {
    const mark = `${randomUUID()}\n`;
    const [program, ...args] = launch.argv;
    const child = spawn(program!, args, { timeout: TRANSFER_TIMEOUT_MS, killSignal: "SIGKILL", windowsHide: true });
    const chunks: Buffer[] = [];
    let greeting: Buffer | undefined = Buffer.alloc(0);
    let size = 0;
    let errors = "";
    child.stdin.on("error", () => {}).write(block([enter, `printf %s ${shellQuote(mark)}`, script, "exit"]));
    child.stderr.setEncoding("utf8").on("data", (text) => {
      errors = tail(errors + text, 600);
    });
    child.stdout.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > 2 * MAX_FILE_BYTES) return void child.kill("SIGKILL");
      if (!greeting) return void chunks.push(chunk);
      greeting = Buffer.concat([greeting, chunk]);
      const at = greeting.indexOf(mark);
      if (at < 0) return;
      chunks.push(greeting.subarray(at + mark.length));
      greeting = undefined;
      // Sent any earlier, the shell would read it as a part of the script.
      child.stdin.end(input);
    });
    const [code] = await once(child, "close");
    if (size > 2 * MAX_FILE_BYTES) throw tooLarge(path);
    if (code === 0 && !greeting) return Buffer.concat(chunks);
    throw failure(errors);
  }

  const quotePath = (path: string) => shellQuote(posix.isAbsolute(path) ? path : `./${path}`);

  return {
    hasEnded: keeper.hasEnded,
    close: keeper.close,
    async exec(command, options) {
      const mark = randomUUID();
      const given = Object.entries({ TMPDIR: `${keeper.answer}/tmp`, ...localeVariables(), ...options.env });
      // A prefix such as `chroot` passes Belay's own variables on.
      const variables = `env -i PATH="$PATH" HOME="$HOME" ${given.map((pair) => shellQuote(pair.join("="))).join(" ")}`;
      const killWhenInputEnds = `(trap '' HUP TERM; read _ <&3; ${KILL_PID}) >/dev/null 2>&1 & watcher=$!`;
      const script = block([
        "exec 3<&0",
        enter,
        `printf %s ${mark}`,
        ...inOwnGroup(inShell(command), [killWhenInputEnds], variables),
        "kill -KILL $watcher 2>/dev/null; exit $status",
      ]);
      const output = createOutputBuffer(options.maxOutputChars);
      let greeting: string | undefined = "";
      function onOutput(packet: string): void {
        const text = greeting === undefined ? packet : (greeting + packet).split(mark)[1];
        greeting = text === undefined ? tail(greeting + packet, 600) : undefined;
        if (!text) return;
        output.add(text);
        options.onOutput?.(text);
      }
      const { exitCode, timedOut } = await runProcess({ ...launch, script }, { ...options, onOutput });
      if (greeting !== undefined && !timedOut) throw failure(greeting);
      return { ...output.result(), exitCode, timedOut };
    },
    upload: (path, bytes) =>
      transfer(path, `mkdir -p ${quotePath(posix.dirname(path))} && cat > ${quotePath(path)}`, bytes),
    download: (path) => transfer(path, `cat ${quotePath(path)}`),
  };
}
