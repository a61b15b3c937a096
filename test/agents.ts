import { join } from "node:path";
import { createHarnessAgent, createReActAgent, defineTool, defineWorkflow } from "belay-harness";
import { onTestFinished } from "vitest";
import { folder } from "./folder.ts";

export const ana = { userId: "ana", sessionId: "s1" };

/** A logger that keeps its warnings and errors in `lines`. */
export function keptLog() {
  const lines: string[] = [];
  const keep = (_, message) => void lines.push(message);
  return { lines, debug() {}, info() {}, warn: keep, error: keep };
}

async function open(create, options) {
  const agent = await create({ logger: keptLog(), ...options, retry: { baseDelayMs: 0, ...options.retry } });
  onTestFinished(() => agent.close({ drainMs: 0 }));
  return agent;
}

/** Agents that are closed after the test. */
export const react = (options) => open(createReActAgent, options);
export const harness = (options) =>
  open(createHarnessAgent, { store: "memory", workspace: options.workspace ?? folder(), ...options });

export const sqliteFile = () => join(folder(), "belay.db");

export const tool = (name, run?, rest = {}) =>
  defineTool({ name, description: `The ${name} tool.`, input: { type: "object" }, run, ...rest });

export const workflow = (name, run, rest = {}) =>
  defineWorkflow({ name, description: `The ${name} workflow.`, input: { type: "object" }, run, ...rest });

/** A scripted reply with one tool call, or with several. */
export const call = (name, args: unknown = {}) => ({ toolCalls: [{ name, args }] });
export const calls = (...each) => ({ toolCalls: each.flatMap((one) => one.toolCalls) });

/** A script that picks its reply by how far the history has got, so that it survives retries and restarts. */
export const byHistory = (replies) => (request) =>
  replies[Math.min(request.messages.filter(({ role }) => role === "assistant").length, replies.length - 1)];

const textIn = (content) => (typeof content === "string" ? content : content.map((part) => part.text ?? "").join(""));

/** The text of each message, or of each with that role. */
export const said = ({ messages }, role?) =>
  messages.filter((each) => !role || each.role === role).map(({ content }) => textIn(content));

/** The text of a request's first message that is not reference material, such as the date. */
export const firstInput = ({ messages }) => textIn(messages.find(({ reference }) => !reference).content);

export const ofType = (events, type) => events.filter((event) => event.type === type);
export const joined = (events, type) =>
  ofType(events, type)
    .map(({ delta }) => delta)
    .join("");

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export const never = new Promise(() => {});

/** The next event on the agent's bus that passes `test`. */
export function nextEvent(agent, test) {
  const { open, opened } = gate();
  const stop = agent.subscribe((event) => test(event) && open(event));
  return opened.finally(stop);
}

/** A session's events up to and including the first that passes `test`. */
export async function eventsUntil(session, test, after?) {
  const events = [];
  for await (const event of session.events({ after })) if (events.push(event) && test(event)) break;
  return events;
}

export const PIXEL =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
