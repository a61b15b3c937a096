import type { JsonSchema } from "./json.ts";
import type { Message, Replay } from "./message.ts";

export interface ToolSpec {
  name: string;
  description: string;
  parameters: JsonSchema;
}

/**
 * Every call has its result, and no message is empty. A message and the `tools` array keep their identity from step to
 * step and never change, so a model may cache their wire form in a WeakMap.
 */
export interface ModelRequest {
  system: string;
  tools: ToolSpec[];
  messages: Message[];
  /** Set when the model must answer in text, because the turn is ending. */
  toolChoice?: "none";
}

export type FinishReason = "stop" | "tool_calls" | "length" | "refusal";

/** `index` is the call's place in `ModelReply.toolCalls`; a call's first delta must carry its whole name. */
export type ModelDelta =
  { type: "text" | "thinking"; text: string } | { type: "tool_call"; index: number; name: string; text: string };

export interface ModelReply {
  text: string;
  thinking?: string;
  /** `arguments` is JSON text as the model wrote it. Belay gives each call an id of its own. */
  toolCalls?: { name: string; arguments: string }[];
  finishReason?: FinishReason;
  usage?: {
    inputTokens?: number;
    outputTokens?: number;
    cachedTokens?: number;
    reasoningTokens?: number;
    /** The part of the input that was written to the provider's cache. */
    cacheWriteTokens?: number;
    /** What the call cost in US dollars. A model's `price` takes precedence. */
    costUsd?: number;
  };
  replay?: Replay;
  /** The reply has no text and no call, and the model gave no reason. A turn then asks once more. */
  empty?: boolean;
}

export interface ModelCall {
  signal: AbortSignal;
  /** Streams part of the reply. Optional: whatever is not streamed is reported at the end. */
  emit(delta: ModelDelta): void;
  /** Restarts the `idleTimeoutMs` timer, when the provider has sent something that is not a delta. */
  alive(): void;
  /** Stops the `idleTimeoutMs` timer until the next `alive` or `emit`, while the call waits for its turn to be sent. */
  waiting?(): void;
  /** The same in all steps of one session, on every node. It holds the user's id, so send only a hash of it. */
  session?: string;
  /** Whether `name` is a deferred tool: the model may call it, although the request has no schema for it. */
  isDeferred?(name: string): boolean;
  warn(message: string): void;
  /** Reports a `Correction` of this model's reply. */
  reportCorrection?(kind: string, message: string): void;
}

/** A mistake of a model that was put right, refused or asked again. It is logged, and counted by model and kind. */
export interface Correction {
  /** The model's id. */
  model: string;
  /** One of a few fixed names, such as `call_as_text`. */
  kind: string;
  /** What the model did, and what was done about it. It is logged, so it must not quote a message. */
  message: string;
}

/** The kind of `Correction` for a reply that is `empty`. */
export const EMPTY_REPLY = "empty_reply";

export interface CorrectionCount {
  model: string;
  kind: string;
  count: number;
}

/** US dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  cachedInput?: number;
  cacheWrite?: number;
}

export function costOf(usage: NonNullable<ModelReply["usage"]>, price: Price): number {
  const { inputTokens = 0, outputTokens = 0, cachedTokens = 0, cacheWriteTokens = 0 } = usage;
  const perMillion =
    (inputTokens - cachedTokens - cacheWriteTokens) * price.input +
    cachedTokens * (price.cachedInput ?? price.input) +
    cacheWriteTokens * (price.cacheWrite ?? price.input) +
    outputTokens * price.output;
  return perMillion / 1e6;
}

export interface Model {
  /** Shown in events, such as `deepseek:deepseek-flash`. */
  id: string;
  contextWindow?: number;
  maxOutputTokens?: number;
  price?: Price;
  /** Its replies have `usage.costUsd`, so a budget holds with no `price`. */
  reportsCost?: boolean;
  /** By default, compaction starts at this size of the context at the latest. */
  compactAtTokens?: number;
  /** Its replies are not cut off when they repeat one passage. */
  mayRepeat?: boolean;
  /** One attempt. Throw a `ModelError` to say whether to retry. Any other error is not retried. */
  generate(request: ModelRequest, call: ModelCall): Promise<ModelReply>;
}

export type ModelErrorKind =
  /** 429, 5xx, a lost connection, a stream that stalled or ended early. */
  | "transient"
  /** The prompt is too long. The engine compacts the context and tries again. */
  | "overflow"
  /** The provider will not take an image in the request. */
  | "image"
  /** A refused key, a spent quota or a request that will never be accepted. */
  | "fatal";

/**
 * What a `Model` throws. Its kind tells the engine whether to retry, compact or give up.
 *
 * @example
 * throw new ModelError("transient", "The server is busy.");
 */
export class ModelError extends Error {
  override readonly name = "ModelError";
  readonly kind: ModelErrorKind;
  readonly status?: number;
  readonly retryAfterMs?: number;
  /** Set when the fault is in what the model wrote: the kind of `Correction`, such as `malformed_call`. */
  readonly correction?: string;
  /** The tokens that the failed attempt used, if they are known. */
  readonly usage?: ModelReply["usage"];

  constructor(
    kind: ModelErrorKind,
    message: string,
    more: Pick<ModelError, "status" | "retryAfterMs" | "correction" | "usage"> = {},
  ) {
    super(message);
    this.kind = kind;
    this.status = more.status;
    this.retryAfterMs = more.retryAfterMs;
    this.correction = more.correction;
    this.usage = more.usage;
  }
}

export type ReasoningLevel = "off" | "low" | "medium" | "high";

export interface ModelSettings {
  /** Without one, any OpenAI-compatible server at `baseURL`. */
  provider?: string;
  model: string;
  baseURL?: string;
  apiKey?: string;
  contextWindow?: number;
  maxOutputTokens?: number;
  temperature?: number;
  /** How much the model thinks before it answers. Unset, the provider decides. */
  reasoning?: ReasoningLevel;
  /** Whether requests ask for the provider's prompt cache (default true). `"long"` asks for its longer life. */
  cache?: boolean | "long";
  /** Calls at once, counted over all that use this address and model in the process. */
  concurrency?: number;
  /** Calls in any minute, counted like `concurrency`. */
  requestsPerMinute?: number;
  /** The model's chat template opens `<think>` itself, so a reply is thinking until its `</think>`. */
  startsThinking?: boolean;
  headers?: Record<string, string>;
  extraBody?: Record<string, unknown>;
  price?: Price;
}

/** A Vercel AI SDK language model, known by its shape so that the SDK is no dependency. */
export interface AiSdkModel {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  // biome-ignore lint/suspicious/noExplicitAny: the options differ with each version of the SDK
  doStream(options: any): PromiseLike<{ stream: ReadableStream<any> }>;
}

export type OneModel = string | ModelSettings | AiSdkModel | Model;

/** One model, or a list that is tried in order as each runs out of attempts. */
export type ModelSpec = OneModel | OneModel[];

/** The tool through which a model gives structured output. */
export const FINAL_ANSWER = "final_answer";

export const DEFAULT_CONTEXT_WINDOW = 128_000;
