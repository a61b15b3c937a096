import type { BelayAgent, Session } from "../../core/agent.ts";
import type { Content } from "../../core/message.ts";
import type { Environment } from "../../core/workspace.ts";
import type { AgentConfig } from "../config/load.ts";
import { withMentionedFiles } from "./mentions.ts";
import type { ChatPlugins } from "./plugins.ts";

/** What a chat works with, in a terminal or on a pipe. */
export interface Chat {
  readonly userId: string | undefined;
  readonly plugins: ChatPlugins;
  /** These two include what `/model` and `/mode` have changed. */
  readonly agent: BelayAgent;
  readonly options: AgentConfig;
  readonly configuredModel: AgentConfig["model"];
  change(changes: Pick<Partial<AgentConfig>, "model" | "permissions">): void;
  /** That session, or a new one. It is the same object until the session or the agent changes. */
  session(sessionId?: string): Session;
  /** Where that session works: the project, or else the room. */
  files(sessionId: string): Environment;
  /** The message with the files that it names with `@`. */
  withFiles(message: string, sessionId: string, warn: (text: string) => void): Promise<Content>;
}

export function createChat(parts: Pick<Chat, "userId" | "plugins" | "agent" | "options">): Chat {
  let last: Session | undefined;
  const self: { -readonly [Key in keyof Chat]: Chat[Key] } = {
    ...parts,
    configuredModel: parts.options.model,
    change(changes) {
      self.agent = self.agent.with(changes);
      self.options = { ...self.options, ...changes };
      last = undefined;
    },
    session(sessionId) {
      if (!last || last.sessionId !== sessionId) last = self.agent.session({ userId: self.userId, sessionId });
      return last;
    },
    files(sessionId) {
      const workspace = self.agent.workspace({ userId: self.userId, sessionId });
      return workspace.project ?? workspace;
    },
    withFiles: (message, sessionId, warn) =>
      withMentionedFiles(message, self.files(sessionId), self.options.permissions ?? {}, warn),
  };
  return self;
}
