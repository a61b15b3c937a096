// A SandboxProvider for Daytona. It needs `npm install @daytonaio/sdk` and DAYTONA_API_KEY.
// It is type-checked, and has not been run against the service: run sandboxConformance on it first.
import { posix } from "node:path";
import { Daytona } from "@daytonaio/sdk";
import type { SandboxProvider } from "belay-harness";

/** Daytona deletes a sandbox that has been idle this long, so one that a killed Belay leaves is not paid for long. */
const IDLE_MINUTES = 30;

const daytona: SandboxProvider = {
  async open(room) {
    const sandbox = await new Daytona().create({
      ephemeral: true,
      autoStopInterval: IDLE_MINUTES,
      networkBlockAll: true,
      labels: { room: room.id },
    });
    const folder = posix.join((await sandbox.getUserHomeDir()) ?? "/tmp", "room");
    await sandbox.fs.createFolder(folder, "755");
    return {
      // This call does not stream, so a background command's output comes when it ends.
      async exec(command, { env }) {
        // Belay stops a command at its time-out, so Daytona needs none.
        const { result, exitCode } = await sandbox.process.executeCommand(command, folder, env, 0);
        return { output: result, exitCode, timedOut: false };
      },
      upload: (path, bytes) => sandbox.fs.uploadFile(Buffer.from(bytes), posix.resolve(folder, path)),
      download: (path) => sandbox.fs.downloadFile(posix.resolve(folder, path)),
      close: () => sandbox.delete(),
    };
  },
};

export default daytona;
