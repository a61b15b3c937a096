import type { ToolContext } from "./context.ts";
import type { Awaitable, JsonSchema } from "./json.ts";
import type { Content, ToolCall } from "./message.ts";
import type { Subject } from "./permissions.ts";
import type { Infer, Schema } from "./schema.ts";

export const EFFECTS = ["read", "idempotent", "write"] as const;

export type Effect = (typeof EFFECTS)[number];

export interface ToolResult {
  content: Content;
  isError?: boolean;
  /**
   * A middleware that only shortens a result for the model sets this to its new `content`. Unless another then changes
   * `content`, code that asked for the call gets the tool's whole value.
   */
  shortened?: Content;
}

type ApprovalTest<Args> = (args: Args, ctx: ToolContext) => Awaitable<boolean>;

export interface ApprovalPolicy<Args> {
  /** Which calls need approval. By default all do. */
  when?: ApprovalTest<Args>;
  /** Only someone who holds one of these roles, and is not the session's user, may approve. No rule or mode replaces that. */
  by?: readonly string[];
  /** A request that has no answer after this long is denied. */
  expiresMs?: number;
}

// biome-ignore lint/suspicious/noExplicitAny: a list holds tools whose arguments differ
export interface Tool<Args = any> {
  name: string;
  description: string;
  /** Text that several tools share, such as a server's instructions. The model is shown it once, with their schemas. */
  guide?: string;
  input: Schema;
  /** Returns a string, JSON or parts; a throw becomes an error result. A tool without it is external. */
  run?(args: Args, ctx: ToolContext): unknown;
  /** Set by `defineWorkflow`: `run` gets a `Flow`, and runs again after each wait or crash. */
  workflow?: boolean;
  /** Refuse a call with an argument that `input` does not name. Unlike `additionalProperties`, it costs no tokens. */
  strict?: boolean;
  /** Default `"write"`. */
  effect?: Effect | ((args: Args) => Effect);
  /** After a crash in a write: `{ result }` if it did happen, `undefined` if it did not. */
  reconcile?(args: Args, ctx: ToolContext): Awaitable<{ result: unknown } | undefined>;
  /** Ask a person first, unless a rule says otherwise. */
  approval?: boolean | ApprovalTest<Args> | ApprovalPolicy<Args>;
  /** Runs before a person is asked to approve a call, and must change nothing. If it throws, the call fails unasked. */
  precheck?(args: Args, ctx: ToolContext): Awaitable<unknown>;
  timeoutMs?: number;
  /** The model gets a task id at once, or after this many milliseconds, and the result starts a later turn. */
  background?: boolean | number;
  /** May run at the same time as the parallel calls next to it. By default reads and external tools may. */
  parallel?: boolean;
  /** May run in `explore` and plan mode. By default reads may. */
  readOnly?: boolean | ((args: Args) => boolean);
  /** What a permission rule's pattern is matched against, such as a path or a command. */
  subject?(args: Args, ctx: ToolContext): Awaitable<string | Subject>;
  /** Other tools that do the same kind of thing. Their deny rules, ask rules and filters hold for this tool too. */
  restrictedAs?: readonly string[];
  /** In a harness the model sees only its name, and gets the rest from `find_tools`. */
  deferred?: boolean;
  /** An external tool that a person answers: its request is a `question`. */
  question?: boolean;
  /**
   * Turns a call of this tool into a call of another. Rules, middleware and events see that other call. `undefined`
   * runs this tool.
   */
  redirect?(args: ToolCall["args"]): Pick<ToolCall, "name" | "args"> | undefined;
}

/** A tool that the caller runs, offered for one turn. */
export interface ExternalTool {
  name: string;
  description?: string;
  input?: Schema;
}

/**
 * Declares a tool, and gives `run` the argument types of its schema.
 *
 * @example
 * const weather = defineTool({
 *   name: "weather",
 *   description: "Today's weather in a city.",
 *   input: z.object({ city: z.string() }),
 *   effect: "read",
 *   run: ({ city }) => `Sunny in ${city}`,
 * });
 */
export function defineTool<S extends Schema = JsonSchema>(tool: Tool<Infer<S>> & { input: S }): Tool<Infer<S>> {
  return tool;
}

/** What every provider accepts as a tool's name. */
export const TOOL_NAME = /^[\w-]{1,64}$/;

/** The start of a tool result that was left out because it equals an earlier one in the context. */
export const REPEATED_RESULT_PREFIX = "[Same as the earlier result";
