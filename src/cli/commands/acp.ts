import { Readable, Writable } from "node:stream";
import { ndJsonStream } from "@agentclientprotocol/sdk";
import { createEditorApp, type EditorSettings } from "../acp/app.ts";
import { createEditorSessions } from "../acp/sessions.ts";
import type { Invocation } from "../arguments.ts";
import { EXIT } from "../output.ts";
import { waitForStopSignal } from "../signals.ts";
import { withAgent } from "../with-agent.ts";

export function acp(invocation: Invocation): Promise<number> {
  const stopped = waitForStopSignal();
  const sessions = createEditorSessions();
  let settings: EditorSettings;
  return withAgent(
    invocation,
    "turns",
    async (agent) => {
      const stdio = ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin));
      const connection = createEditorApp(agent, sessions, settings).connect(stdio);
      await Promise.race([connection.closed, stopped]);
      await sessions.cancelAll();
      return EXIT.done;
    },
    (options, { redact }) => {
      settings = { userId: invocation.values.user, mode: options.permissions?.mode ?? "default", redact };
      return {
        project: ({ sessionId }) => sessions.get(sessionId)?.cwd,
        // Last, so that the folder which it stores is added to the flags that the session keeps.
        adaptPlugins: (plugins) => [...plugins, sessions.plugin],
      };
    },
  );
}
