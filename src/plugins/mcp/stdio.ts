import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { resolve } from "node:path";
import { ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import spawn from "cross-spawn";
import { errorMessage, tail } from "../../kit.ts";
import type { Endpoint } from "./server-config.ts";
import { settlesWithin } from "./settles-within.ts";

// We do not use the SDK's stdio transport: it keeps this process alive, and leaves the server running if this process
// is killed.

const POSIX = process.platform !== "win32";
const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
const GRACE_MS = 500;
/**
 * A shell script that waits until its input closes, which happens however this process ends. Then it kills the server's
 * process group.
 */
const WATCHDOG = 'read _; kill -TERM "-$1" && sleep 1 && kill -KILL "-$1"';

export interface StdioTransport extends Transport {
  /** How the server ended, and the last that it wrote to standard error. */
  exitReport(): string;
}

export function stdioTransport(endpoint: Endpoint & { kind: "stdio" }, folder: string | undefined): StdioTransport {
  const cwd = resolve(folder ?? "", endpoint.cwd ?? "");
  let child: ChildProcess | undefined;
  let exited: Promise<unknown> | undefined;
  let delivered = Promise.resolve();
  let exitReason = "";
  let stderr = "";

  function sendSignal(name: NodeJS.Signals): void {
    try {
      if (POSIX) process.kill(-child!.pid!, name);
      else child!.kill(name);
    } catch {
      // It has gone already.
    }
  }

  function receive(buffer: ReadBuffer, chunk: Buffer): void {
    try {
      buffer.append(chunk);
    } catch {
      exitReason = "it sent a message over 32 MB";
      sendSignal("SIGKILL");
    }
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        // Deliver one message per tick. The SDK drops progress that arrives together with the result.
        delivered = delivered.then(() => transport.onmessage?.(message)).catch(() => {});
      } catch {
        // Many servers print a banner or a log line among their messages.
      }
    }
  }

  const transport: StdioTransport = {
    exitReport: () => [exitReason, stderr.trim()].filter(Boolean).join(": "),

    async start() {
      const { LANG, LC_ALL, TMPDIR, TZ } = process.env;
      const env = { ...getDefaultEnvironment(), LANG, LC_ALL, TMPDIR, TZ, ...endpoint.env };
      const server = spawn(endpoint.command, endpoint.args, { cwd, env, detached: POSIX, windowsHide: true });
      if (server.pid === undefined) {
        const [error] = await once(server, "error");
        throw new Error(
          error.code === "ENOENT"
            ? `the program ${endpoint.command}, or its folder, was not found`
            : errorMessage(error),
        );
      }
      child = server;
      const watchdog = POSIX
        ? spawn("/bin/sh", ["-c", WATCHDOG, "belay-mcp-watchdog", String(server.pid)], {
            detached: true,
            env: { PATH: process.env.PATH },
            stdio: ["pipe", "ignore", "ignore"],
          })
        : undefined;
      for (const handle of [server, server.stdin, server.stdout, server.stderr, watchdog, watchdog?.stdin]) {
        (handle as Socket | undefined)?.on("error", () => {}).unref();
      }

      const buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
      server.stdout!.on("data", (chunk) => receive(buffer, chunk));
      server.stderr!.setEncoding("utf8").on("data", (text) => {
        stderr = tail(stderr + text, 8000);
      });
      const drained = new Promise((done) => server.once("close", done));
      exited = new Promise<void>((done) => {
        server.once("exit", async (code, signalName) => {
          exitReason ||= signalName ? `it was ended by ${signalName}` : `it exited with code ${code}`;
          sendSignal("SIGKILL");
          watchdog?.kill("SIGKILL");
          // A process that left the group may hold the pipes open for ever.
          await settlesWithin(GRACE_MS, drained);
          transport.onclose?.();
          done();
        });
      });
    },

    async send(message) {
      child?.stdin?.write(serializeMessage(message));
    },

    async close() {
      if (!exited) return;
      child!.stdin!.end();
      for (const name of ["SIGTERM", "SIGKILL"] as const) {
        if (await settlesWithin(GRACE_MS, exited)) return;
        sendSignal(name);
      }
      await settlesWithin(4 * GRACE_MS, exited);
    },
  };
  return transport;
}
