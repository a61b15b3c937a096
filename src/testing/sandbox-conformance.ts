import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { Sandbox, SandboxProvider } from "../core/sandbox-provider.ts";
import type { ExecOptions } from "../core/workspace.ts";

export interface SandboxCheck {
  name: string;
  /** Rejects if the provider fails the check. */
  run(): Promise<void>;
}

interface Fixture {
  sandbox: Sandbox;
  /** Opens another room's sandbox. */
  another(): Promise<Sandbox>;
  /** Runs a command that must succeed, and gives its output. */
  sh(command: string, options?: Partial<ExecOptions>): Promise<string>;
}

const PATIENTLY = { timeoutMs: 60_000 };
const EVERY_BYTE = Buffer.from(Array.from({ length: 1 << 20 }, (_, index) => index % 256));

const checks: Record<string, (fixture: Fixture) => Promise<void>> = {
  async "exec gives the output of both streams, and a failure's exit code"({ sandbox }) {
    const { output, exitCode, timedOut } = await sandbox.exec("echo 上海; echo oops >&2; exit 7", PATIENTLY);
    assert.match(output, /上海/);
    assert.match(output, /oops/);
    assert.deepEqual({ exitCode, timedOut }, { exitCode: 7, timedOut: false });
  },
  async "exec passes several lines, quotes and variables on as they are"({ sh }) {
    const env = { CARGO: `it's "a" $box\n2` };
    assert.equal((await sh(`a='x  y'\nprintf '%s|%s' "$a" "$CARGO"`, { env })).trim(), `x  y|${env.CARGO}`);
  },
  async "exec does not cut output that fits maxOutputChars"({ sh }) {
    const output = await sh("yes 123456789 | head -n 50000", { maxOutputChars: 1_000_000 });
    assert.equal(output.match(/123456789/g)?.length, 50_000);
  },
  async "every command starts in the working folder, where relative paths lead"({ sandbox, sh }) {
    await sandbox.upload("in.txt", Buffer.from("cargo"));
    await sh("mkdir below; cd below");
    await sh("tr a-z A-Z < in.txt > out.txt");
    assert.equal(Buffer.from(await sandbox.download("out.txt")).toString(), "CARGO");
  },
  async "upload makes folders, replaces a file, and keeps every byte under any name"({ sandbox, sh }) {
    for (const path of ["a/b/it's 货 $x.bin", "-n", "100% *.txt"]) {
      for (const bytes of [EVERY_BYTE, Buffer.alloc(0)]) {
        await sandbox.upload(path, bytes);
        assert.ok(bytes.equals(await sandbox.download(path)), `${path} came back changed`);
      }
    }
    await sh("echo more >> ./-n && rm -r a");
  },
  async "download rejects for a missing file"({ sandbox }) {
    await assert.rejects(async () => sandbox.download("missing.txt"));
  },
  async "the machine has the programs that Belay needs, and a /tmp that lasts"({ sh }) {
    await sh("for name in find cksum setsid; do command -v $name || { echo no $name; exit 1; }; done");
    const path = `/tmp/${randomUUID()}`;
    await sh(`: > ${path}`);
    await sh(`rm ${path}`);
  },
  async "two sandboxes share no files"({ sandbox, another }) {
    await sandbox.upload("mine.txt", Buffer.from("mine"));
    assert.notEqual((await (await another()).exec("cat mine.txt", PATIENTLY)).exitCode, 0);
  },
  async "a command runs while another does, and can stop it"({ sandbox, sh }) {
    const stop = "for try in $(seq 100); do [ -s pid ] && break; sleep 0.1; done; kill $(cat pid)";
    const [slow] = await Promise.all([sandbox.exec("sleep 20 & echo $! > pid; wait $!", PATIENTLY), sh(stop)]);
    assert.notEqual(slow.exitCode, 0);
  },
};

/**
 * What every `SandboxProvider` must do, for any test runner. Each check opens a sandbox or two, and closes them.
 *
 * @example
 * for (const { name, run } of sandboxConformance(provider)) test(name, run);
 */
export function sandboxConformance(provider: SandboxProvider): SandboxCheck[] {
  return Object.entries(checks).map(([name, check]) => ({
    name,
    async run() {
      const opened: Sandbox[] = [];
      async function another(): Promise<Sandbox> {
        opened.push(await provider.open({ id: `check-${randomUUID()}` }));
        return opened.at(-1)!;
      }
      const sandbox = await another();
      async function sh(command: string, options?: Partial<ExecOptions>): Promise<string> {
        const { output, exitCode } = await sandbox.exec(command, { ...PATIENTLY, ...options });
        assert.equal(exitCode, 0, `${command} failed: ${output}`);
        return output;
      }
      try {
        await check({ sandbox, another, sh });
      } finally {
        await Promise.all(opened.map((each) => each.close()));
      }
    },
  }));
}
