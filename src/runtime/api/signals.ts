import type { SessionIds } from "../../core/agent.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import type { SessionKey } from "../../core/store.ts";
import { MAX_RESULT_CHARS } from "../../engine/tools/results.ts";
import { fields, id } from "../../lib/check.ts";
import { findCallback } from "../../session/callbacks.ts";
import { fingerprint } from "../../session/fingerprint.ts";
import type { ItemOf } from "../../session/inbox.ts";
import { readInbox } from "../log/inbox.ts";
import { loadControl } from "../log/read.ts";
import { readCallbackToken } from "./callback-tokens.ts";
import { deliver } from "./enqueue.ts";
import { type AgentScope, inSessionOrder } from "./scope.ts";
import { assertValid } from "./validate.ts";

/** What a session keeps of signals that no wait has taken. A workflow call's callbacks are counted apart. */
const MAX_UNREAD = { signals: 1000, characters: 4_000_000 };

const checkOptions = fields({ requestId: id });

/** Checks a signal, and gives its inbox item. */
export function signalItem(
  { runtime }: AgentScope,
  name: string,
  value: unknown,
  options: { requestId?: string },
): ItemOf<"signal"> {
  assertValid(id, name, "name");
  assertValid(checkOptions, options);
  let json: string;
  try {
    json = JSON.stringify(value) ?? "null";
  } catch (cause) {
    throw new BelayError("invalid_input", `A signal's value is stored, so it must be JSON: ${messageOf(cause)}`, {
      cause,
    });
  }
  if (json.length > MAX_RESULT_CHARS) {
    const size = `${json.length} characters of JSON, and the limit is ${MAX_RESULT_CHARS}`;
    throw new BelayError("invalid_input", `The signal's value is too large: ${size}.`);
  }
  const { world } = runtime.services;
  const unique = options.requestId === undefined ? world.unique() : fingerprint([name, options.requestId]);
  return { id: `signal:${unique}`, type: "signal", name, value: JSON.parse(json), queuedAt: world.now() };
}

async function assertRoomFor({ runtime }: AgentScope, key: SessionKey, item: ItemOf<"signal">): Promise<void> {
  const items = await readInbox(runtime.store, key);
  if (items.some((other) => other.id === item.id)) return;
  const unread = [...items, item].flatMap((other) =>
    other.type === "signal" && other.callId === item.callId ? [other] : [],
  );
  const characters = unread.reduce((sum, { value }) => sum + JSON.stringify(value).length, 0);
  if (unread.length <= MAX_UNREAD.signals && characters <= MAX_UNREAD.characters) return;
  const limit = `${MAX_UNREAD.signals} signals or ${MAX_UNREAD.characters} characters`;
  throw new BelayError(
    "conflict",
    `The signal was not stored: the session has reached its limit of ${limit} that no workflow has waited for. Check the signal's name, or send it again later.`,
  );
}

/** Call it inside `inSessionOrder`. Returns `false` for a repeat, and for a callback whose session is gone. */
export async function storeSignal(
  scope: AgentScope,
  key: SessionKey,
  item: ItemOf<"signal">,
  sender: Pick<SessionIds, "untrusted" | "auth"> = {},
): Promise<boolean> {
  await assertRoomFor(scope, key, item);
  const stored = await deliver(scope, key, [item], { ...sender, ifExists: item.callId !== undefined });
  scope.scheduler.own(key);
  scope.scheduler.schedule(key);
  return stored;
}

/** Stores the signal that a callback's token stands for. `readValue` is called only if the token is good. */
export async function receiveCallback(scope: AgentScope, token: string, readValue: () => unknown): Promise<void> {
  const { runtime } = scope;
  runtime.closing.throwIfAborted();
  const notFound = () => new BelayError("not_found", "There is no such callback, or its workflow has ended.");
  const parsed = await readCallbackToken(runtime, String(token));
  if (!parsed) throw notFound();
  const key = { agent: runtime.name, userId: parsed.userId, sessionId: parsed.sessionId };
  const callback = findCallback(await loadControl(runtime.store, key), parsed.secret);
  if (!callback) throw notFound();
  const value = await readValue();
  runtime.closing.throwIfAborted();
  const item = { ...signalItem(scope, callback.name, value, {}), callId: callback.callId };
  const stored = await inSessionOrder(scope, key, () => storeSignal(scope, key, item));
  if (!stored) throw notFound();
}
