import type { Auth } from "./auth.ts";
import type { Credentials } from "./credentials.ts";
import type { AgentEvent, InputOrigin, SharedFile, Source, TextRange } from "./event.ts";
import type { Json, JsonSchema } from "./json.ts";
import type { Content, Message } from "./message.ts";
import type { ModelSpec } from "./model.ts";
import type { Answer, PermissionMode } from "./permissions.ts";
import type { Workspace } from "./workspace.ts";

/** A user and a session. Callers with no `userId` count as one user, apart from every named user. */
export interface Caller {
  userId?: string;
  sessionId?: string;
}

/** A child session's place below its parent. It is the same for every turn of that session. */
export interface Lineage {
  /** The parent's session, which has the same agent and user. */
  sessionId: string;
  /** The session at the top, whose room the child shares. */
  rootSessionId: string;
  /** 1 for a child, 2 for its child. The session of a `background` tool has the depth of its parent. */
  depth: number;
  /** What it is called in events and lists, such as a subagent's id. */
  label: string;
  /** Data from the plugin that started the child, which it can read again in `prepare`. */
  role: Json;
}

/** A plain model call with no tools, retried like any other. */
export interface GenerateRequest {
  /** By default the agent's. */
  model?: ModelSpec;
  system: string;
  prompt: string;
  /**
   * Gives `""` rather than an answer that was cut at its length limit; with `"lines"`, the lines before the cut.
   * A refusal always gives `""`.
   */
  whole?: boolean | "lines";
}

export interface JobOrder {
  /** One of a plugin's `jobs`. */
  name: string;
  /** Orders with the same name, user and key make one job, which is due at the earliest of their times. */
  key: string;
  delayMs: number;
}

export interface Context {
  readonly userId: string | undefined;
  readonly sessionId: string;
  readonly turnId: string;
  readonly signal: AbortSignal;
  /** The caller's roles, tenant and claims; `{ roles: [] }` if none were given. */
  readonly auth: Auth;
  /** JSON stored with the turn; `{}` if none was given. */
  // biome-ignore lint/suspicious/noExplicitAny: its shape is the user's
  readonly extra: any;
  /** Never stored; `{}` if none was given. */
  // biome-ignore lint/suspicious/noExplicitAny: its shape is the user's
  readonly locals: any;
  /** The caller's files. Using it throws unless a plugin supplies a workspace, as a harness does. */
  readonly workspace: Workspace;
  /** The user's secrets. What the turn reads here is hidden in its tools' results. Needs the option `credentials`. */
  readonly credentials: Credentials;
  /** Set in a child's session. */
  readonly parent: Lineage | undefined;
  /** Set if no caller sent the input that began the turn. */
  readonly origin?: InputOrigin;
  readonly permissionMode: PermissionMode;
  /** The session has been reached by a remote user, who must get no shell on the host. */
  readonly untrusted: boolean;
  /** The turn may not write the files that define the agent, even with an approval. */
  readonly definitionLocked: boolean;
  /** The span of whoever started the turn, as a W3C `traceparent`, if that process was traced. */
  readonly traceparent?: string;
  /** The context as the model next sees it. */
  readonly messages: readonly Message[];
  /** The session's values, which `defineState` gives a type. */
  readonly values: { get(name: string): Json | undefined; set(name: string, value: Json): void };
  /**
   * Sends a `custom` event. It is stored, so `value` must be JSON.
   *
   * @example
   * ctx.emit("booked", { voyage: "V-2609A" });
   */
  emit(name: string, value: unknown): void;
  /**
   * Its tokens count toward the turn. Rejects with `model_error`, whose `cause` is the last `ModelError`.
   *
   * @example
   * const title = await ctx.generate({ system: "Give a title of five words.", prompt: text });
   */
  generate(request: GenerateRequest): Promise<string>;
  /**
   * Schedules a job for this user. It is stored in the turn's next commit.
   *
   * @example
   * ctx.schedule({ name: "remind", key: ctx.sessionId, delayMs: 3_600_000 });
   */
  schedule(order: JobOrder): void;
}

/** One turn of a child session, as its parent knows it. */
export interface Task {
  /** The child's turn. */
  id: string;
  sessionId: string;
  label: string;
  status: "running" | "suspended" | "completed" | "interrupted" | "failed";
  /** The child runs a `background` tool, and no model. */
  isTool?: true;
}

/**
 * Whether a task has not ended yet.
 *
 * @example
 * const running = ctx.children.list().filter(isTaskLive);
 */
export const isTaskLive = (task: Task): boolean => task.status === "running" || task.status === "suspended";

export interface TaskOrder {
  input: Content;
  /** A new child; or the session of an earlier one, which goes on with its context. */
  child: { label: string; role: Json } | { sessionId: string };
  /** How long the call waits before the child goes to the background: 0 is at once, none is for ever. */
  waitMs?: number;
  /** The child must give an answer that fits this schema. A workflow's `flow.agent` gets that answer. */
  output?: JsonSchema;
}

/** Returned from a tool's `run`, it makes the call a durable wait whose result is the child's. */
export interface Delegation {
  readonly delegated: Task;
}

export interface Children {
  /** Running tasks and the most recent finished ones, oldest first. */
  list(): Task[];
  /** The child starts when `run` returns this, in the same commit, so a crash cannot start it twice. */
  start(order: TaskOrder): Delegation;
  /** Waits for a task in the background. Its result is then this call's, and starts no turn. */
  await(taskId: string, waitMs?: number): Delegation;
  /** Interrupts a task, in the commit of this call's result. */
  cancel(taskId: string): void;
  /**
   * Steers another of this user's sessions, if it exists, in the commit of this call's result. `from` names the sender.
   * If the input has tags that are meant for the model, `displayRange` is the part of its text that a person is shown.
   */
  steer(sessionId: string, input: Content, options?: { from?: string; displayRange?: TextRange }): void;
  /** Passes on an event of an agent that this call runs by itself, and counts its model calls toward the turn. */
  relay(label: string, event: AgentEvent): void;
}

export interface ToolContext extends Context {
  readonly toolCallId: string;
  /** Set if a workflow made this call: the id of the workflow's own call. The result goes to its code, not to a model. */
  readonly workflowCallId?: string;
  /** The same each time this call runs, in any process. */
  readonly idempotencyKey: string;
  readonly children: Children;
  /** Set if the call runs again because its `MidCallQuestion` has been answered. */
  readonly midCallAnswer?: { answer: Answer; state?: Json };
  /**
   * Shows listeners how the call is going. The text is not stored, and the model does not see it.
   *
   * @example
   * ctx.progress("Read 40 of 90 pages.\n");
   */
  progress(text: string): void;
  /**
   * Whether the model could make this other call now, with no approval. Nothing is run.
   *
   * @example
   * const mayShow = await ctx.mayCall("read_file", { path });
   */
  mayCall(name: string, args: Record<string, Json>): Promise<boolean>;
  /**
   * Whether a deny rule matches this other call, even if the agent lacks that tool. Unlike `mayCall` it asks no guard,
   * so it suits many paths. With `patternsOnly`, a rule that names only the tool does not count.
   *
   * @example
   * if (await ctx.isDenied("read_file", { path })) continue;
   */
  isDenied(name: string, args: Record<string, Json>, options?: { patternsOnly?: boolean }): Promise<boolean>;
  /**
   * Hands a file of the room to the user, in the commit of this call's result, unless that is an error.
   *
   * @example
   * ctx.shareFile({ name: "rates.csv", path: "out/rates.csv", mediaType: "text/csv", size: bytes.length });
   */
  shareFile(file: SharedFile): void;
  /**
   * Adds to `reply.sources`, in the commit of this call's result.
   *
   * @example
   * ctx.cite([{ path: "knowledge/tariff.pdf", page: 2 }]);
   */
  cite(sources: readonly Source[]): void;
  /**
   * Gives the conversation to a person; from a child, that of its root. The current turn still runs to its end.
   *
   * @example
   * ctx.handOff("The customer asks for a person.");
   */
  handOff(reason?: string): void;
}
