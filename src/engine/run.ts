import type { Budget, RetrySettings, VariantOptions } from "../core/agent.ts";
import type { Caller, Context, JobOrder } from "../core/context.ts";
import type { Credentials } from "../core/credentials.ts";
import type { EventBody } from "../core/event.ts";
import type { Logger } from "../core/logger.ts";
import type { Correction, CorrectionCount, Model, ModelSpec } from "../core/model.ts";
import type { Permissions } from "../core/permissions.ts";
import type { ContextSource, Middleware, Plugin } from "../core/plugin.ts";
import type { Schema } from "../core/schema.ts";
import type { Tool } from "../core/tool.ts";
import type { Usage } from "../core/usage.ts";
import type { Workspace } from "../core/workspace.ts";
import type { SecretMask } from "../lib/secret-mask.ts";
import type { CallbackAddress } from "../session/callbacks.ts";
import type { Change } from "../session/change.ts";
import type { Control } from "../session/control.ts";
import type { Fact } from "../session/facts.ts";
import type { ModelContext } from "../session/model-context.ts";
import type { StepOutcomes } from "../session/steps.ts";

/** The clock, randomness and ids. A simulation passes its own, so that a run can be repeated. */
export interface World {
  now(): number;
  random(): number;
  /** Twelve letters and digits. */
  unique(): string;
}

/** An agent's or a variant's options, with the defaults and the plugins' parts filled in. */
export interface Definition {
  model: NonNullable<VariantOptions["model"]>;
  instructions: string;
  tools: Tool[];
  middleware: Middleware[];
  contextSources: ContextSource[];
  locals: VariantOptions["locals"];
  permissions: Permissions;
  maxIters: number;
  budget: Budget;
  /** `attemptsByDefault`: the user did not set `attempts`. */
  retry: RetrySettings & { attemptsByDefault?: boolean };
  plugins: Plugin[];
}

export interface CredentialsRequest {
  userId?: string;
  signal?: AbortSignal;
  /** Is told each value that is read or set. */
  onSecret?(secret: string): void;
}

export interface Services {
  world: World;
  logger: Logger;
  resolveModels(spec: ModelSpec): Model[];
  workspace(caller: Caller): Workspace;
  credentials(request: CredentialsRequest): Credentials;
  /** The same address always gives the same path. */
  callbackPath(address: CallbackAddress): Promise<string>;
  reportCorrection(correction: Correction): void;
  correctionCounts(): CorrectionCount[];
}

/** A session's state, and the way to add facts. The state changes at once, and the log at the next `flush`. */
export interface Journal {
  readonly control: Control;
  readonly context: ModelContext;
  readonly outcomes: StepOutcomes;
  /** The time by the store's clock. */
  now(): number;
  append(fact: Fact): void;
  apply(change: Change): void;
  schedule(order: JobOrder): void;
  /** Records a model call that was paid for, with the next commit. */
  countCall(model: string, usage: Usage): void;
  /** Resolves once all that was appended is committed. `sync`: it must survive a power cut. */
  flush(options?: { sync?: boolean }): Promise<void>;
  /** Publishes a live event, which is not stored. */
  live(event: EventBody): void;
}

/** What the runtime gives the engine for one run of one turn. */
export interface TurnHost {
  readonly agentName: string;
  readonly userId: string | undefined;
  readonly sessionId: string;
  readonly journal: Journal;
  readonly definition: Definition;
  readonly services: Services;
  /** Aborted when the turn must stop at once. */
  readonly signal: AbortSignal;
  /** `locals` and `output` are the caller's own objects. They are set only when the caller is in this process. */
  readonly locals?: unknown;
  readonly output?: Schema;
  /**
   * Applies the answers, signals and children's reports in the inbox, and steering too if `steering` is set. With `fresh`, it
   * reads the inbox from the store first.
   */
  readInbox(options: { steering: boolean; fresh?: boolean }): Promise<void>;
  /** Calls `listener` when new items are in the inbox. Returns a function that stops it. */
  watchInbox(listener: () => void): () => void;
  /** Applies the inbox items that cannot wait for the next step, such as a withdrawal. Returns whether there were any. */
  applyUrgentItems?(): boolean;
  /** Whether the user's or the tenant's quota is used up. Absent if the agent has none. */
  isOverQuota?(): Promise<boolean>;
  /** Whether the agent is closing, so that another process should continue the turn. */
  shouldHandOver(): boolean;
  /**
   * Frees the slot and waits for an inbox item, or until the time `until`. Returns `false` if the turn should release
   * its lease instead.
   */
  idle(until: number): Promise<boolean>;
}

/**
 * One run of a turn: from when it starts or resumes in this process until it stops or is released. After that its
 * journal ignores writes.
 */
export interface Run extends TurnHost {
  readonly ctx: Context;
  readonly values: StagedValues;
  /** The credentials that this run has read. They are hidden in what it logs. */
  readonly secrets: SecretMask;
}

/** Session values that are set but not committed. Every hook and tool of the run sees them at once. */
export interface StagedValues {
  /** A `ctx.values` that adds to `touched` the name of each value that it sets. */
  view(touched: Set<string>): Context["values"];
  /** Appends the values named in `touched` to the journal, and clears `touched`. */
  commit(touched?: Set<string>): void;
}
