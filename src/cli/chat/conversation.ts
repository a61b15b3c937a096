import type { Session } from "../../core/agent.ts";
import { typedTextOf } from "../../core/attachments.ts";
import { messageOf } from "../../core/errors.ts";
import type { AgentEvent } from "../../core/event.ts";
import type { Content, Input } from "../../core/message.ts";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import type { Listener } from "../../server/listen.ts";
import { isMessageList } from "../../session/input.ts";
import { continueOnceAnswered } from "../answered-elsewhere.ts";
import { listenForSignIn } from "../sign-in.ts";
import { stripControls } from "../terminal-text.ts";
import type { Chat } from "./chat.ts";
import type { Feed } from "./feed.ts";
import { type Choice, choicesFor, describeRequest } from "./requests.ts";
import { foldLines, type Style } from "./style.ts";
import { isCommandInput, startTypedCommand, withTypedCommands } from "./typed-command.ts";

const RECAP_MESSAGES = 30;

export interface Conversation {
  readonly session: Session;
  /** When the running turn began, if one runs. */
  readonly busySince: number | undefined;
  /** The request that has been shown, and waits for the person. */
  readonly asking: InputRequest | undefined;
  /** The keys that answer that request. */
  readonly choices: Choice[];
  /** What was typed to steer, and has not been read yet. */
  readonly unread: string[];
  open(sessionId?: string): Promise<void>;
  send(input: Input): Promise<void>;
  /** Runs a `!command`. Its output comes as events. */
  run(command: string): Promise<void>;
  /** Shows the waiting request again, after other output has pushed it up. */
  repeatRequest(): void;
  answer(answer: Answer): Promise<void>;
  /** Stops following, and interrupts a running turn. One that waits for an answer is left waiting. */
  close(): Promise<void>;
}

/** Follows one session at a time, whoever drives it: this terminal, a finished child or another process. */
export function createConversation(parts: {
  chat: Chat;
  feed: Feed;
  style: Style;
  width(): number;
  changed(): void;
}): Conversation {
  const { chat, feed, style, changed } = parts;
  const { userId } = chat;
  let { sessionId } = chat.session();
  let requestLines: string[] = [];
  let following = new AbortController();
  let waiting: InputRequest[] = [];
  let signInListener: Listener | undefined;

  async function askNext() {
    const [request] = waiting;
    if (request?.id === self.asking?.id) return;
    self.asking = undefined;
    if (!request) return;
    signInListener ??= await listenForSignIn(chat.agent, request);
    const lines = await describeRequest(request, () => chat.agent.workspace({ userId, sessionId }), style);
    if (waiting[0] !== request || self.asking) return;
    requestLines = lines;
    self.asking = request;
    if (request.by) void continueOnceAnswered(self.session, request);
    self.choices = choicesFor(request, chat.options.permissions);
    self.repeatRequest();
    changed();
  }

  async function hear(event: AgentEvent) {
    // The terminal has shown the command as it was typed.
    feed.add(event.type === "agent_start" && isCommandInput(event.input?.[0]) ? { ...event, input: [] } : event);
    if (event.type === "agent_start") self.busySince ??= Date.now();
    if (event.type === "agent_start" || event.type === "input_added") {
      const read = event.input?.map(({ content }) => typedTextOf(content)) ?? [];
      self.unread = self.unread.filter((text) => !read.includes(text));
    }
    if (event.type === "input_resolved") waiting = waiting.filter(({ id }) => id !== event.request.id);
    if (event.type === "agent_end") {
      self.busySince = undefined;
      waiting = event.status === "suspended" ? await self.session.pending() : [];
    }
    await askNext();
    changed();
  }

  async function follow(after: number, signal: AbortSignal) {
    try {
      for await (const event of self.session.events({ after, signal })) if (!signal.aborted) await hear(event);
    } catch (error) {
      if (signal.aborted) return;
      feed.say("", style.red(`${stripControls(messageOf(error))} Type /resume to open the session again.`));
      self.busySince = undefined;
      changed();
    }
  }

  const self: { -readonly [Key in keyof Conversation]: Conversation[Key] } = {
    get session() {
      return chat.session(sessionId);
    },
    busySince: undefined,
    asking: undefined,
    choices: [],
    unread: [],

    async open(id) {
      await self.close();
      following = new AbortController();
      sessionId = chat.session(id).sessionId;
      const { messages, pending, seq, state } = await self.session.snapshot();
      const earlier = messages.length - RECAP_MESSAGES;
      const left = earlier > 0 ? `, after ${earlier} earlier messages` : "";
      feed.say("", style.dim(stripControls(`${seq ? "Session" : "New session"} ${self.session.sessionId}${left}`)));
      feed.recap(withTypedCommands(messages.slice(-RECAP_MESSAGES)));
      if (state === "running") {
        feed.say("", style.yellow("This turn runs in another process. If that one has died, type to go on here."));
      }
      self.busySince = state === "running" ? Date.now() : undefined;
      self.unread = [];
      waiting = pending;
      await askNext();
      void follow(seq, following.signal);
    },

    async send(input) {
      const steering = self.busySince !== undefined && !isMessageList(input);
      self.busySince ??= Date.now();
      if (steering) self.unread.push(typedTextOf(input as Content));
      try {
        await (steering ? self.session.steer(input) : self.session.submit(input));
      } catch (error) {
        if (steering) self.unread.pop();
        else self.busySince = undefined;
        throw error;
      }
    },

    async run(command) {
      const { ended } = await startTypedCommand(chat, self.session, command);
      // The feed shows a failure.
      ended.catch(() => {});
    },

    repeatRequest() {
      if (!self.asking) return;
      // A link must stay in one piece, to be opened.
      const isLink = self.asking.kind === "authorization";
      for (const line of isLink ? requestLines : foldLines(requestLines, parts.width())) feed.say(line);
    },

    async answer(answer) {
      const request = self.asking;
      if (!request) return;
      // At once, so that a second key press cannot answer it again.
      self.asking = undefined;
      // The next request is shown when the turn stops again, after the output of the answered call.
      waiting = [];
      self.busySince ??= Date.now();
      try {
        await self.session.respond(request.id, answer);
      } catch (error) {
        self.busySince = undefined;
        waiting = await self.session.pending();
        await askNext();
        throw error;
      }
    },

    async close() {
      following.abort();
      await signInListener?.close();
      signInListener = undefined;
      if (self.busySince === undefined || self.asking) return;
      await self.session.interrupt();
      const { turnId } = await self.session.status();
      // Recorded before this process goes, so that no worker takes the turn up later.
      if (turnId) await self.session.wait(turnId, { signal: AbortSignal.timeout(3000) }).catch(() => {});
    },
  };
  return self;
}
