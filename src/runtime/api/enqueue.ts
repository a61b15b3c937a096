import type { AuthOption } from "../../core/auth.ts";
import { BelayError } from "../../core/errors.ts";
import { type Content, textOf } from "../../core/message.ts";
import type { SessionKey } from "../../core/store.ts";
import { hasHook } from "../../engine/middleware.ts";
import { traceContext } from "../../lib/trace-context.ts";
import { encodeItem, type Item, type ItemOf } from "../../session/inbox.ts";
import { refuseTurnOverQuota } from "../spend/refuse-over-quota.ts";
import type { Claim } from "../worker/claims.ts";
import { guardItems } from "./guard-input.ts";
import type { AgentScope } from "./scope.ts";
import { identityOf } from "./validate.ts";

export interface EnqueueRequest {
  key: SessionKey;
  /** Input, steering, answers or a resume. They are stored in one transaction. */
  items: Item[];
  /** Makes the turn run in this process. Without a claim, any worker may run it. */
  claim?: Claim;
  untrusted?: boolean;
  /** The sender's, for `onInput`. A new turn has its own in its settings. */
  auth?: AuthOption;
  /** Store nothing if the session does not exist. */
  ifExists?: boolean;
  /** Saves the input's attached files. It is called once `onInput` has accepted their text. */
  saveFiles?(): Promise<void>;
}

/**
 * Stores the items that start or continue a turn, and schedules the session. Direct calls and submitted turns all
 * enter here. Call it inside `inSessionOrder`.
 *
 * Returns `false` if nothing was stored: the request is a repeat, or it answers a session that has been deleted.
 */
export async function enqueue(scope: AgentScope, request: EnqueueRequest): Promise<boolean> {
  const { key, items, claim, untrusted, auth, saveFiles } = request;
  const { runtime, scheduler } = scope;
  const direct = claim?.direct === true;
  // No other process has the caller or the variant, so other workers should wake only if this one dies.
  const reserved = claim !== undefined && (direct || scope.variant !== undefined);
  const wakeInMs = reserved ? runtime.leaseMs : 0;
  // An answer must not create a deleted session again.
  const ifExists = request.ifExists || items.some(({ type }) => type === "answer" || type === "resume");
  const queuedAt = runtime.services.world.now();
  const stamped = items.map((item): Item => ({ ...item, queuedAt }));

  // The claim comes first, because a worker in this process may see the items as soon as they are stored.
  if (claim) runtime.claims.add(claim);
  let stored: boolean;
  try {
    if (runtime.quota) for (const item of items) await refuseTurnOverQuota(runtime, key, item);
    stored = await deliver(scope, key, stamped, { untrusted, auth, wakeInMs, ifExists, saveFiles });
  } catch (error) {
    if (claim) runtime.claims.end(claim);
    throw error;
  }
  if (direct && !stored) return false;

  // A repeated submission is scheduled too, because the process that stored the first one may be gone.
  if (claim) claim.delivered = true;
  scheduler.own(key);
  scheduler.schedule(key);
  return stored;
}

/** Names the caller's span in each new turn, so that the turn joins that trace wherever and whenever it runs. */
async function withTraceparent(items: Item[]): Promise<Item[]> {
  const traced = await traceContext.headers();
  return items.map((item) => ("settings" in item ? { ...item, settings: { ...item.settings, ...traced } } : item));
}

/**
 * Passes items through `onInput`, and writes them to the inbox. Use it for items that start no turn: interrupts, values,
 * usage and observed messages.
 */
export async function deliver(
  scope: AgentScope,
  key: SessionKey,
  given: Item[],
  options: Pick<EnqueueRequest, "untrusted" | "auth" | "ifExists" | "saveFiles"> & { wakeInMs?: number } = {},
): Promise<boolean> {
  const { untrusted, wakeInMs = 0, ifExists } = options;
  let items = traceContext.isOn() ? await withTraceparent(given) : given;
  const needsGuard = !scope.isInputGuarded && hasHook(scope.definition.middleware, "onInput");
  if (needsGuard) items = await guarded(scope, key, items, options);
  if (options.saveFiles) await options.saveFiles();
  const marked = untrusted ? items.map((item): Item => ({ ...item, untrusted })) : items;
  const delivery = { key, items: marked.map(encodeItem), wakeInMs, ifExists };
  return scope.deliver ? scope.deliver(delivery) : scope.runtime.store.deliver(delivery);
}

export const notPendingError = (id: string): BelayError =>
  new BelayError(
    "not_found",
    `No request ${JSON.stringify(id)} is pending in this session; it may have been answered already.`,
  );

function guarded(
  { runtime, definition: { middleware } }: AgentScope,
  key: SessionKey,
  items: Item[],
  options: Pick<EnqueueRequest, "auth">,
): Promise<Item[]> {
  const auth = items.find((item) => "settings" in item)?.settings.auth ?? identityOf(options).auth ?? { roles: [] };
  const caller = { userId: key.userId || undefined, sessionId: key.sessionId, auth: structuredClone(auth) };
  return guardItems(middleware, items, caller, () => `call_${runtime.services.world.unique()}`);
}

/** Passes content through `onInput` as a user's message, and stores nothing. */
export async function guardContent(
  scope: AgentScope,
  key: SessionKey,
  input: Content,
  auth?: AuthOption,
): Promise<Content> {
  if (!hasHook(scope.definition.middleware, "onInput")) return input;
  const [item] = await guarded(scope, key, [{ id: "", type: "steer", input }], { auth });
  return (item as ItemOf<"steer">).input as Content;
}

/** The same for a text that is no message, such as a title. */
export async function guardText(scope: AgentScope, key: SessionKey, text: string, auth?: AuthOption): Promise<string> {
  return textOf(await guardContent(scope, key, text, auth));
}

/** Throws what `enqueue` would throw for this item, and stores nothing. */
export async function checkItem(scope: AgentScope, key: SessionKey, item: Item): Promise<void> {
  if (scope.runtime.quota) await refuseTurnOverQuota(scope.runtime, key, item);
  if (hasHook(scope.definition.middleware, "onInput")) await guarded(scope, key, [item], {});
}
