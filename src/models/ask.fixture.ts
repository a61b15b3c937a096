import { mockProvider } from "../../test/mock-provider.ts";
import { resolveModels } from "./resolve.ts";

export const user = (content, more = {}) => ({ role: "user", content, ...more });
export const result = (toolCallId, content, more = {}) => ({
  role: "tool",
  toolCallId,
  name: "look",
  content,
  ...more,
});
export const calling = (...ids) => ({
  role: "assistant",
  content: "",
  toolCalls: ids.map((id) => ({ id, name: "look", args: { at: id } })),
});
export const tools = [{ name: "look", description: "Looks.", parameters: { type: "object" } }];
export const image = { type: "image", url: "data:image/png;base64,AAAA" };

/** A reply as the engine would put it in history, after a trip through the store. */
export function stored({ text, thinking, toolCalls, replay }) {
  const calls = toolCalls.map((call, i) => ({ id: `call_${i}`, name: call.name, args: JSON.parse(call.arguments) }));
  return JSON.parse(JSON.stringify({ role: "assistant", content: text, thinking, toolCalls: calls, replay }));
}

/** Makes one call, and gives the reply with what was streamed and warned of. */
export async function ask(
  spec,
  request = {},
  { env = {}, signal = new AbortController().signal, onDelta, session } = {},
) {
  const deltas = [];
  const warnings = [];
  const emit = (delta) => {
    deltas.push(delta);
    onDelta?.(delta);
  };
  const reply = await resolveModels(spec, env)[0].generate(
    { system: "", tools: [], messages: [user("Hello.")], ...request },
    { signal, session, emit, alive() {}, warn: (message) => warnings.push(message) },
  );
  const streamed = (type) => deltas.reduce((text, delta) => text + (delta.type === type ? delta.text : ""), "");
  return { ...reply, deltas, warnings, streamed };
}

/** The outcome of one call to a server that sends `packets`. */
export async function play(packets, settings = {}) {
  return ask((await mockProvider([{ raw: packets }], settings)).model);
}

export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error("It did not fail.")),
    (error) => error,
  );
