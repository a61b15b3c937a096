import { format } from "node:util";
import type { Logger } from "../../core/logger.ts";
import type { Invocation } from "../arguments.ts";
import { type Chat, createChat } from "../chat/chat.ts";
import { createChatPlugins } from "../chat/plugins.ts";
import { EXIT, note } from "../output.ts";
import { launcher, quote, repeatedFlags } from "../suggested-commands.ts";
import { chosenSession } from "../turn.ts";
import { plainLogger, withAgent } from "../with-agent.ts";

export function chat(invocation: Invocation): Promise<number> {
  const interactive = process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== "dumb";
  let warn = note;
  let setup: Pick<Chat, "options" | "plugins">;
  for (const level of ["debug", "log", "info", "warn", "error"] as const)
    console[level] = (...said) => warn(format(...said));
  return withAgent(
    invocation,
    "turns",
    async (agent) => {
      const sessionId = await chosenSession(agent, invocation);
      const chat = createChat({ ...setup, agent, userId: invocation.values.user });
      if (!interactive) return (await import("../chat/piped.ts")).chatInPipe(chat, sessionId, invocation);
      const { chatInTerminal } = await import("../chat/terminal.ts");
      const last = await chatInTerminal({
        chat,
        sessionId,
        opening: invocation.words.join(" "),
        redirectWarnings: (show) => {
          warn = show;
        },
      });
      warn = note;
      if (last)
        note(`\nTo go on: ${[launcher(), "chat", ...repeatedFlags(invocation), `--session=${quote(last)}`].join(" ")}`);
      return EXIT.done;
    },
    (options, config) => {
      const plugins = createChatPlugins(options);
      setup = { options, plugins };
      const plain = plainLogger(config, (text) => warn(text));
      const logger: Logger = {
        ...plain,
        warn(fields, message) {
          if (typeof fields.server === "string") plugins.mcpWarnings.set(fields.server, config.redact(message));
          plain.warn(fields, message);
        },
      };
      // A person is there to read a plan, to answer questions and to undo a turn.
      const { planMode = true, askUser = true, checkpoints = true } = options;
      return { planMode, askUser, checkpoints, logger, adaptPlugins: plugins.adapt };
    },
  );
}
