import type { Budget, RetrySettings, VariantOptions } from "../core/agent.ts";
import type { Caller, Context, JobOrder } from "../core/context.ts";
import type { EventBody } from "../core/event.ts";
import type { Logger } from "../core/logger.ts";
import type { Model, ModelSpec } from "../core/model.ts";
import type { Permissions } from "../core/permissions.ts";
import type { ContextSource, Middleware, Plugin } from "../core/plugin.ts";
import type { Schema } from "../core/schema.ts";
import type { Tool } from "../core/tool.ts";
import type { Workspace } from "../core/workspace.ts";
import type { Change } from "../session/change.ts";
import type { Control } from "../session/control.ts";
import type { Fact } from "../session/facts.ts";
import type { ModelContext } from "../session/model-context.ts";

/** What differs from one run of a program to the next. A simulation passes its own. */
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
  retry: RetrySettings;
  plugins: Plugin[];
}

export interface Services {
  world: World;
  logger: Logger;
  resolveModels(spec: ModelSpec): Model[];
  workspace(caller: Caller): Workspace;
}

/** A session's state and the way to add to it. The state changes at once; the log at the next `flush`. */
export interface Journal {
  readonly control: Control;
  readonly context: ModelContext;
  /** By the store's clock. */
  now(): number;
  append(fact: Fact): void;
  apply(change: Change): void;
  schedule(order: JobOrder): void;
  /** Resolves once all that was appended is committed. `sync`: it must survive a power cut. */
  flush(options?: { sync?: boolean }): Promise<void>;
  /** Shows an event that is not a fact yet. */
  live(event: EventBody): void;
}

/** What the runtime lends the engine for one run of one turn. */
export interface TurnHost {
  readonly userId: string | undefined;
  readonly sessionId: string;
  readonly journal: Journal;
  readonly definition: Definition;
  readonly services: Services;
  /** Aborted when the turn must stop at once. */
  readonly signal: AbortSignal;
  /** The caller's, when they are in this process. */
  readonly locals?: unknown;
  readonly output?: Schema;
  /** Takes in answers and children's reports, and steering too if the turn can read it. `fresh` asks the store first. */
  readInbox(options: { steering: boolean; fresh?: boolean }): Promise<void>;
  /** The agent is closing, and another process should carry the turn on. */
  shouldHandOver(): boolean;
  /** Waits, holding no slot, for news or `until`. `false` if the turn should let go of its lease instead. */
  idle(until: number): Promise<boolean>;
}

/** One run of a turn. Its journal refuses everything once the run is over, so a straggler cannot write. */
export interface Run extends TurnHost {
  readonly ctx: Context;
  readonly values: StagedValues;
}

/** Session values that are set but not committed. Everyone sees them at once. */
export interface StagedValues {
  /** Records in `touched` what is set through it. */
  view(touched: Set<string>): Context["values"];
  /** Appends the touched values, and forgets that they were. */
  commit(touched?: Set<string>): void;
}
