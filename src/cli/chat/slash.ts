import type { Session } from "../../core/agent.ts";
import type { Input } from "../../core/message.ts";
import { unknownNameMessage } from "../arguments.ts";
import { flagsOfSession } from "../kept-flags.ts";
import { launcher, quote } from "../suggested-commands.ts";
import { billTable, count, sessionRows, table, usageText } from "../tables.ts";
import type { Chat } from "./chat.ts";
import { redoLastTurn } from "./redo.ts";
import { chooseMode, chooseModel, listMcpServers, listSkills } from "./settings.ts";
import type { Style } from "./style.ts";
import { describeChanges, undoLastTurn } from "./undo.ts";

export interface SlashContext {
  chat: Chat;
  session: Session;
  style: Style;
  /** Switches to that session, or to a new one if no id is given. */
  open(sessionId?: string): Promise<void>;
  /** Starts a turn. */
  send(input: Input): Promise<void>;
  clearScreen?(): void;
  quit(): void;
}

/** Plain text, or lines that are styled and safe for the terminal. */
type Shown = string | string[] | undefined;

interface Slash {
  about: string;
  takes?: string;
  run(context: SlashContext, argument: string): Promise<Shown>;
}

const KEYS = [
  ["!command", "run a command yourself; the agent sees its output"],
  ["@file", "send a file with your message"],
  ["Enter", "send; while the agent works, steer it"],
  ["Alt-Enter, \\ Enter", "a new line"],
  ["Up, Down", "earlier messages"],
  ["Tab", "complete a command or an @file"],
  ["Ctrl-O", "show all of the last result that was cut"],
  ["Ctrl-C, Esc", "interrupt the turn"],
  ["Ctrl-D", "leave"],
];

async function goToSession({ chat, open }: SlashContext, sessionId: string): Promise<Shown> {
  const { project, sandbox, mode } = await flagsOfSession(chat.agent.session({ userId: chat.userId, sessionId }));
  const command = `${launcher()} chat --session=${quote(sessionId)}`;
  const refusal = (why: string) => `That session ${why}. To go on with it, leave and run:\n${command}`;
  if (project && project !== chat.options.project) return refusal(`works on another project, ${project}`);
  if (sandbox && !chat.options.sandbox) return refusal("runs its commands in a sandbox");
  await open(sessionId);
  const current = chat.options.permissions?.mode ?? "default";
  return mode && mode !== current
    ? `It ran in ${mode} mode, and this is ${current} mode. /mode changes it.`
    : undefined;
}

async function resume(context: SlashContext, argument: string): Promise<Shown> {
  const { agent } = context.chat;
  const { userId, sessionId } = context.session;
  const recent = await agent.sessions({ userId, limit: 15 });
  if (argument) {
    const { seq } = await agent.session({ userId, sessionId: argument }).status();
    const chosen = seq ? argument : recent[Number(argument) - 1]?.sessionId;
    return chosen ? goToSession(context, chosen) : `There is no session "${argument}".`;
  }
  if (!recent.length) return "There are no sessions yet.";
  const mark = (at: number) => (at ? `${recent[at - 1]!.sessionId === sessionId ? "* " : ""}${at}` : "");
  const rows = sessionRows(recent).map(([, ...columns], at) => [mark(at), ...columns]);
  return `${table(rows, [0])}\nType /resume and a number to go to one.`;
}

export const SLASHES: Record<string, Slash> = {
  "/undo": { about: "take back the last turn, and its changes to files", run: ({ session }) => undoLastTurn(session) },
  "/diff": {
    about: "what this session, or its last turn, changed",
    takes: "[last]",
    async run({ session, style }, argument) {
      if (!["", "last"].includes(argument)) return "Type /diff or /diff last.";
      return describeChanges(session, argument === "last", style);
    },
  },
  "/model": { about: "show or change the model", takes: "[name]", run: chooseModel },
  "/mode": { about: "show or change what needs your approval", takes: "[name]", run: chooseMode },
  "/cost": {
    about: "tokens and cost of this session",
    async run({ session }) {
      const { usage } = await session.status();
      return `This session: ${usageText(usage)}${usage.costUsd === undefined ? "\nSet the model's price to see dollars." : ""}`;
    },
  },
  "/context": {
    about: "what fills the next request",
    run: async ({ chat, session: { userId, sessionId } }) => billTable(await chat.agent.inspect({ userId, sessionId })),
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
    async run({ chat: { agent }, session }) {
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
  "/skills": { about: "list the skills", run: listSkills },
  "/mcp": { about: "list the MCP servers and their tools", run: listMcpServers },
  "/resume": { about: "list sessions, or go to one", takes: "[n|id]", run: resume },
  "/sessions": { about: "the same as /resume", run: resume },
  "/clear": {
    about: "clear the screen, and start a new session",
    async run({ clearScreen, open }) {
      clearScreen?.();
      return void (await open());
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

export async function runSlash(text: string, context: SlashContext): Promise<Shown> {
  const [typed = "", ...words] = text.trim().split(" ");
  const name = typed.toLowerCase().replace("/quit", "/exit");
  const slash = SLASHES[name];
  if (slash) return slash.run(context, words.join(" ").trim());
  return `${unknownNameMessage("command", name, Object.keys(SLASHES))} Type /help, or start with a space to send it as a message.`;
}
