import type { Awaitable } from "../core/json.ts";
import type { FinishReason, Model, ModelCall, ModelReply, ModelRequest } from "../core/model.ts";
import { unlessAborted } from "../lib/abort.ts";

interface ScriptedCall {
  name: string;
  /** A string is sent as it is, so it can be broken JSON. */
  args?: unknown;
}

interface ScriptedMessage {
  text?: string;
  thinking?: string;
  toolCalls?: ScriptedCall[];
  /** The same as `toolCalls`. */
  calls?: ScriptedCall[];
  finishReason?: FinishReason;
  usage?: ModelReply["usage"];
}

/** An `Error` is thrown. */
export type ScriptedReply = string | ScriptedMessage | Error;

type Replier = (request: ModelRequest, index: number) => Awaitable<ScriptedReply | undefined>;

export type Script = readonly (Awaitable<ScriptedReply> | Replier)[] | Replier;

export interface ScriptedModel extends Model {
  /** Every request so far, oldest first. */
  requests: ModelRequest[];
}

/**
 * A model for tests, which gives the replies of `script` in order.
 *
 * @example
 * const model = scriptedModel([{ toolCalls: [{ name: "tides", args: {} }] }, "At 04:52."]);
 */
export function scriptedModel(script: Script, settings: Partial<Omit<Model, "generate">> = {}): ScriptedModel {
  const requests: ModelRequest[] = [];
  return {
    ...settings,
    id: settings.id ?? "scripted",
    mayRepeat: true,
    requests,
    async generate(request, call) {
      call.signal.throwIfAborted();
      const index = requests.push({ ...request, messages: [...request.messages] }) - 1;
      const entry = typeof script === "function" ? script : script[index];
      const reply = await unlessAborted(call.signal, typeof entry === "function" ? entry(request, index) : entry);
      if (reply === undefined) {
        throw new Error(`The scripted model has run out: its script has no reply for request ${index + 1}.`);
      }
      if (reply instanceof Error) throw reply;
      return streamReply(typeof reply === "string" ? { text: reply } : reply, call);
    },
  };
}

const splitIntoDeltas = (text = "") => text.match(/.{1,16}/gsu) ?? [];

function streamReply(message: ScriptedMessage, call: ModelCall): ModelReply {
  const { text = "", thinking, usage } = message;
  const toolCalls = (message.toolCalls ?? message.calls ?? []).map(({ name, args = {} }) => ({
    name,
    arguments: typeof args === "string" ? args : JSON.stringify(args),
  }));
  for (const piece of splitIntoDeltas(thinking)) call.emit({ type: "thinking", text: piece });
  for (const piece of splitIntoDeltas(text)) call.emit({ type: "text", text: piece });
  for (const [index, { name, arguments: json }] of toolCalls.entries()) {
    call.emit({ type: "tool_call", index, name, text: json });
  }
  const finishReason = message.finishReason ?? (toolCalls.length ? "tool_calls" : "stop");
  return { text, thinking, toolCalls, finishReason, usage };
}
