// A SandboxProvider for E2B. It needs `npm install e2b` and E2B_API_KEY.
// It is type-checked, and has not been run against the service: run sandboxConformance on it first.
import { posix } from "node:path";
import type { SandboxProvider } from "belay-harness";
import { CommandExitError, Sandbox } from "e2b";

const FOLDER = "/home/user/room";
/** E2B ends a sandbox this long after its last command began, so one that a killed Belay leaves is not paid for long. */
const LIFE_MS = 3_600_000;

const e2b: SandboxProvider = {
  async open(room) {
    const sandbox = await Sandbox.create({
      timeoutMs: LIFE_MS,
      allowInternetAccess: false,
      metadata: { room: room.id },
    });
    await sandbox.files.makeDir(FOLDER);
    return {
      async exec(command, { env, onOutput }) {
        await sandbox.setTimeout(LIFE_MS);
        // Belay stops a command at its time-out, so E2B needs none.
        const options = { cwd: FOLDER, envs: env, timeoutMs: 0, onStdout: onOutput, onStderr: onOutput };
        const { stdout, stderr, exitCode } = await sandbox.commands.run(command, options).catch((error) => {
          if (error instanceof CommandExitError) return error;
          throw error;
        });
        return { output: stdout + stderr, exitCode, timedOut: false };
      },
      upload: (path, bytes) => sandbox.files.write(posix.resolve(FOLDER, path), new Uint8Array(bytes).buffer),
      download: (path) => sandbox.files.read(posix.resolve(FOLDER, path), { format: "bytes" }),
      close: () => sandbox.kill(),
    };
  },
};

export default e2b;
