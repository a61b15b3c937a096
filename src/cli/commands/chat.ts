import { format } from "node:util";
import type { Invocation } from "../arguments.ts";
import { EXIT, note } from "../output.ts";
import { launcher, quote, repeatedFlags } from "../suggested-commands.ts";
import { chosenSession } from "../turn.ts";
import { plainLogger, withAgent } from "../with-agent.ts";

export function chat(invocation: Invocation): Promise<number> {
  const interactive = process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== "dumb";
  let warn = note;
  for (const level of ["debug", "log", "info", "warn", "error"] as const)
    console[level] = (...said) => warn(format(...said));
  return withAgent(
    invocation,
    "turns",
    async (agent) => {
      const sessionId = await chosenSession(agent, invocation);
      if (!interactive) return (await import("../chat/piped.ts")).chatInPipe(agent, sessionId, invocation);
      const { chatInTerminal } = await import("../chat/terminal.ts");
      const last = await chatInTerminal({
        agent,
        userId: invocation.values.user,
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
    // A person is there to read a plan and to answer questions.
    ({ planMode = true, askUser = true }, config) => ({
      planMode,
      askUser,
      logger: plainLogger(config, (text) => warn(text)),
    }),
  );
}
