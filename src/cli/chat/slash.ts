import type { BelayAgent, Session } from "../../core/agent.ts";
import type { Input } from "../../core/message.ts";
import { unknownNameMessage } from "../arguments.ts";
import { billTable, count, sessionRows, table, usageText } from "../tables.ts";
import { redoLastTurn } from "./redo.ts";

export interface SlashContext {
  agent: BelayAgent;
  session: Session;
  /** Switches to that session, or to a new one if no id is given. */
  open(sessionId?: string): Promise<void>;
  /** Starts a turn. */
  send(input: Input): Promise<void>;
  quit(): void;
}

interface Slash {
  about: string;
  takes?: string;
  /** Returns the text to show. */
  run(context: SlashContext, argument: string): Promise<string | undefined>;
}

const KEYS = [
  ["Enter", "send; while the agent works, steer it"],
  ["Alt-Enter, \\ Enter", "a new line"],
  ["Up, Down", "earlier messages"],
  ["Tab", "complete a command"],
  ["Ctrl-C, Esc", "interrupt the turn"],
  ["Ctrl-D", "leave"],
];

export const SLASHES: Record<string, Slash> = {
  "/cost": {
    about: "tokens and cost of this session",
    async run({ session }) {
      const { usage } = await session.status();
      return `This session: ${usageText(usage)}${usage.costUsd === undefined ? "\nSet the model's price to see dollars." : ""}`;
    },
  },
  "/context": {
    about: "what fills the next request",
    run: async ({ agent, session: { userId, sessionId } }) => billTable(await agent.inspect({ userId, sessionId })),
  },
  "/plan": {
    about: "plan first, and change nothing until you approve",
    takes: "[on|off]",
    async run({ session }, argument) {
      if (!["", "on", "off"].includes(argument)) return "Type /plan, /plan on or /plan off.";
      const { values } = await session.state();
      const on = argument ? argument === "on" : !(values["belay:planMode"] ?? values.planMode);
      await session.setPlanMode(on);
      return on ? "Plan mode is on: nothing changes until you approve a plan." : "Plan mode is off.";
    },
  },
  "/compact": {
    about: "summarise older messages now",
    async run({ agent, session }) {
      const size = async () => (await agent.inspect({ userId: session.userId, sessionId: session.sessionId })).total;
      const before = await size();
      await session.compact();
      const after = await size();
      return after === before ? "There is nothing to compact yet." : `The next request is ${count(after)} tokens.`;
    },
  },
  "/retry": { about: "answer your last message again", run: (context) => redoLastTurn(context) },
  "/edit": {
    about: "replace your last message",
    takes: "<text>",
    run: async (context, text) => (text ? redoLastTurn(context, text) : "Type /edit and the new message."),
  },
  "/sessions": {
    about: "list sessions, or go to one",
    takes: "[n|id]",
    async run({ agent, session: { userId, sessionId }, open }, argument) {
      const recent = await agent.sessions({ userId, limit: 15 });
      if (argument) {
        const { seq } = await agent.session({ userId, sessionId: argument }).status();
        const chosen = seq ? argument : recent[Number(argument) - 1]?.sessionId;
        return chosen ? void (await open(chosen)) : `There is no session "${argument}".`;
      }
      if (!recent.length) return "There are no sessions yet.";
      const mark = (at: number) => (at ? `${recent[at - 1]!.sessionId === sessionId ? "* " : ""}${at}` : "");
      const rows = sessionRows(recent).map(([, ...columns], at) => [mark(at), ...columns]);
      return `${table(rows, [0])}\nType /sessions and a number to go to one.`;
    },
  },
  "/new": { about: "start a new session", run: async ({ open }) => void (await open()) },
  "/help": {
    about: "this list",
    async run() {
      const rows = Object.entries(SLASHES).map(([name, { takes = "", about }]) => [`${name} ${takes}`, about]);
      return table([...rows, ["", ""], ...KEYS]);
    },
  },
  "/exit": { about: "leave", run: async ({ quit }) => void quit() },
};

/** A path such as /etc/hosts at the start of a message is no command. */
export const isSlash = (text: string): boolean => /^\/[a-z]+( |$)/i.test(text);

export async function runSlash(text: string, context: SlashContext): Promise<string | undefined> {
  const [typed = "", ...words] = text.trim().split(" ");
  const name = typed.toLowerCase().replace("/quit", "/exit");
  const slash = SLASHES[name];
  if (slash) return slash.run(context, words.join(" ").trim());
  return `${unknownNameMessage("command", name, Object.keys(SLASHES))} Type /help, or start with a space to send it as a message.`;
}
