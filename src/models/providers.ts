export type WireName = "chat-completions" | "responses" | "anthropic";

/** What a provider needs for a hit in its prompt cache. Each pattern matches the models that it applies to. */
interface CacheRules {
  /** It caches only up to a block that has `cache_control`. */
  breakpoints?: RegExp;
  /** A breakpoint can last an hour. */
  hour?: RegExp;
  /** It takes `prompt_cache_retention: "24h"`. */
  day?: RegExp;
  /** The field, and the header, for a key that sends a session's requests to the same cache. */
  keyField?: string;
  keyHeader?: string;
}

/** Where a provider departs from its wire format. */
export interface Quirks {
  /** It refuses `stream_options`, and reports usage unasked. */
  noStreamOptions?: true;
  /** It refuses or ignores `tool_choice: "none"`, so such a call is sent without tools. */
  noToolChoice?: true;
  /** The models that refuse `temperature`. */
  fixedTemperature?: RegExp;
  /** It takes `max_completion_tokens` in place of `max_tokens`. */
  maxCompletionTokens?: true;
  /** A tool call's id is nine letters and digits. */
  shortCallIds?: true;
  /** A user message may not follow a tool result, and an assistant message may not come last. */
  strictOrder?: true;
  /** `required`: every assistant message has `reasoning_content`, if only `""`. `refused`: none has reasoning. */
  reasoning?: "required" | "refused";
  /** Stands in for the thought signature of a call that another provider made. */
  foreignSignature?: string;
  /** Its message for a rate limit is the one that others use for a spent quota. */
  quotaErrorIsRateLimit?: true;
  /** Unless it is set up otherwise, it cuts a prompt to this many tokens with no warning. */
  truncatesAtTokens?: number;
  /** The Chat Completions field for the `reasoning` setting, if it is not `reasoning_effort`. */
  reasoningField?: "thinking" | "enable_thinking" | "reasoning";
  /** The models that refuse any field about reasoning, whether or not the catalogue lists them. */
  neverReasons?: RegExp;
  /** It holds a call's arguments back until they are whole, unless the request has `tool_stream`. */
  needsToolStream?: true;
  /** Its replies say what they cost. */
  reportsCost?: true;
  cache?: CacheRules;
}

export interface Provider extends Quirks {
  wire: WireName;
  baseURL: string;
  /** Matches the `host:port` of its addresses, in every region. */
  host: RegExp;
  /** The usual one first. None if it needs no key. */
  keyVariables: string[];
  defaultModel: string;
  /** For a model that the catalogue lacks. On the low side: too low only compacts early. */
  contextWindow: number;
}

const EVERY_MODEL = /^/;
/**
 * From Qwen 3.5 on, previews and dated snapshots match too, since some have no other cache. DashScope's other models
 * get no breakpoint, which would turn off the cache that they have unasked.
 */
const QWEN_WITH_BREAKPOINTS =
  /^qwen(-(plus|flash)|3(-coder|-vl)?-(plus|max|flash)|(3\.\d+|[4-9][\d.]*)(-coder|-vl)?-(plus|max|flash)(-preview|-[\d-]+)?)$/;

/** In the order in which their keys are looked for. */
export const PROVIDERS: Readonly<Record<string, Provider>> = {
  deepseek: {
    wire: "chat-completions",
    baseURL: "https://api.deepseek.com/v1",
    host: /^api\.deepseek\.com$/,
    keyVariables: ["DEEPSEEK_API_KEY"],
    defaultModel: "deepseek-flash",
    contextWindow: 128_000,
    reasoning: "required",
    reasoningField: "thinking",
  },
  dashscope: {
    wire: "chat-completions",
    baseURL: "https://dashscope.aliyuncs.com/compatible-mode/v1",
    host: /(^|\.)(dashscope(-\w+)?|maas)\.aliyuncs\.com$/,
    keyVariables: ["DASHSCOPE_API_KEY"],
    defaultModel: "qwen-plus",
    contextWindow: 128_000,
    quotaErrorIsRateLimit: true,
    reasoningField: "enable_thinking",
    cache: { breakpoints: QWEN_WITH_BREAKPOINTS },
  },
  openai: {
    wire: "responses",
    baseURL: "https://api.openai.com/v1",
    host: /(^|\.)api\.openai\.com$/,
    keyVariables: ["OPENAI_API_KEY"],
    defaultModel: "gpt-5.4-mini",
    contextWindow: 128_000,
    fixedTemperature: /^(o\d|gpt-5(?!\.|-chat))/,
    maxCompletionTokens: true,
    neverReasons: /^(ft:)?(gpt-[34]|chatgpt-)/,
    // From GPT-5.6 on, the cache has only one life. A model that refuses the field is asked again without it.
    cache: { keyField: "prompt_cache_key", day: /^gpt-(4\.1(-\d|$)|5(\.[1-5])?(-|$))/ },
  },
  anthropic: {
    wire: "anthropic",
    baseURL: "https://api.anthropic.com/v1",
    host: /^api\.anthropic\.com$/,
    keyVariables: ["ANTHROPIC_API_KEY"],
    defaultModel: "claude-sonnet-5",
    contextWindow: 200_000,
    fixedTemperature: /^claude-(opus-4-[7-9]|[a-z]+-[5-9])(-|$)/,
    neverReasons: /^claude-3-(?!7)/,
    cache: { breakpoints: EVERY_MODEL, hour: EVERY_MODEL },
  },
  google: {
    wire: "chat-completions",
    baseURL: "https://generativelanguage.googleapis.com/v1beta/openai",
    host: /^generativelanguage\.googleapis\.com$/,
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
    defaultModel: "gemini-flash-latest",
    contextWindow: 1_000_000,
    foreignSignature: "skip_thought_signature_validator",
    quotaErrorIsRateLimit: true,
  },
  moonshot: {
    wire: "chat-completions",
    baseURL: "https://api.moonshot.cn/v1",
    host: /^api\.(moonshot\.(cn|ai)|kimi\.com)$/,
    keyVariables: ["MOONSHOT_API_KEY"],
    defaultModel: "kimi-k2.6",
    contextWindow: 256_000,
    reasoning: "required",
    fixedTemperature: /^kimi-k(2\.[5-9]|[3-9])/,
    reasoningField: "thinking",
    neverReasons: /^moonshot-v1/,
    cache: { keyField: "prompt_cache_key" },
  },
  zhipu: {
    wire: "chat-completions",
    baseURL: "https://open.bigmodel.cn/api/paas/v4",
    host: /^(open\.bigmodel\.cn|api\.z\.ai)$/,
    keyVariables: ["ZHIPU_API_KEY", "ZHIPUAI_API_KEY", "ZAI_API_KEY"],
    defaultModel: "glm-5.3",
    contextWindow: 128_000,
    noStreamOptions: true,
    noToolChoice: true,
    reasoningField: "thinking",
    needsToolStream: true,
  },
  openrouter: {
    wire: "chat-completions",
    baseURL: "https://openrouter.ai/api/v1",
    host: /(^|\.)openrouter\.ai$/,
    keyVariables: ["OPENROUTER_API_KEY"],
    defaultModel: "openrouter/auto",
    contextWindow: 128_000,
    reasoningField: "reasoning",
    reportsCost: true,
    cache: {
      breakpoints: /^~?(anthropic\/|qwen\/qwen[\d.]*(-coder)?-(plus|max|flash))/,
      hour: /^~?anthropic\//,
      keyHeader: "x-session-id",
    },
  },
  groq: {
    wire: "chat-completions",
    baseURL: "https://api.groq.com/openai/v1",
    host: /^api\.groq\.com$/,
    keyVariables: ["GROQ_API_KEY"],
    defaultModel: "openai/gpt-oss-120b",
    contextWindow: 128_000,
    reasoning: "refused",
  },
  mistral: {
    wire: "chat-completions",
    baseURL: "https://api.mistral.ai/v1",
    host: /^(api|codestral)\.mistral\.ai$/,
    keyVariables: ["MISTRAL_API_KEY"],
    defaultModel: "mistral-medium-latest",
    contextWindow: 128_000,
    noStreamOptions: true,
    shortCallIds: true,
    strictOrder: true,
    reasoning: "refused",
    cache: { keyField: "prompt_cache_key", keyHeader: "x-affinity" },
  },
  xai: {
    wire: "chat-completions",
    baseURL: "https://api.x.ai/v1",
    host: /(^|\.)api\.x\.ai$/,
    keyVariables: ["XAI_API_KEY"],
    defaultModel: "grok-4.5",
    contextWindow: 256_000,
    reportsCost: true,
    cache: { keyHeader: "x-grok-conv-id" },
  },
  ollama: {
    wire: "chat-completions",
    baseURL: "http://127.0.0.1:11434/v1",
    host: /:11434$/,
    keyVariables: [],
    defaultModel: "qwen3",
    contextWindow: 32_000,
    noToolChoice: true,
    truncatesAtTokens: 4096,
  },
};

/** Quirks of a model's chat template, which apply on any server that runs it. */
export const MODEL_QUIRKS: readonly [RegExp, Quirks][] = [
  [/(mistral|mixtral|ministral|magistral|codestral|devstral|pixtral)/i, { shortCallIds: true, strictOrder: true }],
];
