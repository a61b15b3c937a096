import type { Session, SessionIds } from "../../core/agent.ts";
import { isLive } from "../../core/context.ts";
import { BelayError, hasCode } from "../../core/errors.ts";
import type { Schema } from "../../core/schema.ts";
import { keyText, type SessionKey } from "../../core/store.ts";
import { compactNow } from "../../engine/context/between-turns.ts";
import { linkedController, unlessAborted } from "../../lib/abort.ts";
import { fields, flag, id, text, whole } from "../../lib/check.ts";
import { activeTurn, emptyControl } from "../../session/control.ts";
import { fingerprint } from "../../session/fingerprint.ts";
import { answerItem, type Item, interruptItem, interruptsTurn } from "../../session/inbox.ts";
import { acceptInput, isEmptyInput } from "../../session/input.ts";
import { peekTurn, replyOrThrow, waitForStop } from "../events/wait.ts";
import { watchSession } from "../events/watch.ts";
import { exportSession, forkSession } from "../log/export-import.ts";
import { loadControl } from "../log/read.ts";
import { contextOf, pastRequest, snapshotOf, statusOf } from "../log/views.ts";
import type { Claim } from "../worker/claims.ts";
import { baseTurnHost } from "../worker/run-turn.ts";
import {
  type AgentScope,
  deliver,
  inSessionOrder,
  keyOf,
  loadView,
  notPendingError,
  unansweredRequests,
} from "./enqueue.ts";
import { acceptAnswer, assertValid, checkSignal, checkSubmit, settingsOf } from "./validate.ts";

/** The name of the plugin, and of the session value, that `setPlanMode` is for. */
const PLAN_MODE = "planMode";
const checkWatch = fields({ after: whole(0), signal: checkSignal, follow: flag });
const checkFork = fields({ sessionId: id, atTurn: text });

async function deleteSession(scope: AgentScope, key: SessionKey): Promise<void> {
  const { store, definition } = scope.runtime;
  const { agent, userId, sessionId } = key;
  // A child that has not begun is known only to its parent's log. A damaged log must not keep its session from going.
  const { tasks } = await loadControl(store, key).catch((error) => {
    if (hasCode(error, "store_error")) return emptyControl();
    throw error;
  });
  // Before its children, so that it can start no more. Deleting it again finishes what a crash left.
  await store.delete(key);
  scope.scheduler.forget(key);
  for (const task of tasks) {
    if (isLive(task) && !task.relayed) await deleteSession(scope, { ...key, sessionId: task.sessionId });
  }
  for (let children = [key]; children.length; ) {
    children = (await store.list({ agent, userId, parent: sessionId, limit: 100 })).map((child) => child.key);
    for (const child of children) await deleteSession(scope, child);
  }
  for (const plugin of definition.plugins) await plugin.eraseSession?.({ userId: userId || undefined, sessionId });
}

export function openSession(scope: AgentScope, ids: SessionIds): Session {
  const { runtime, scheduler } = scope;
  const { store } = runtime;
  const { unique } = runtime.services.world;
  const key = keyOf(scope, ids);
  const { userId, untrusted } = ids;

  /** New work is refused as soon as the agent starts to close. */
  async function write<T>(work: () => Promise<T>): Promise<T> {
    runtime.closing.throwIfAborted();
    return inSessionOrder(scope, key, work);
  }

  async function read<T>(work: () => Promise<T>): Promise<T> {
    runtime.closed.throwIfAborted();
    return work();
  }

  /** Delivers an item that sets a turn going. It runs here if only this process has all that it needs. */
  async function send(item: Item, turnId: string | undefined, output?: Schema): Promise<boolean> {
    const needsThisProcess = runtime.worker === "own" || (runtime.worker && (scope.variant || output));
    const claim: Claim | undefined =
      turnId && needsThisProcess && !runtime.claims.get(keyText(key), turnId)
        ? { key, turnId, definition: scope.definition, output, delivered: false }
        : undefined;
    if (claim) runtime.claims.add(claim);
    const wakeInMs = claim && scope.variant ? runtime.leaseMs : 0;
    // Only input makes a session: an answer must not bring a deleted one back.
    const ifExists = item.type === "answer" || item.type === "resume";
    const accepted = await deliver(scope, key, [item], { untrusted, wakeInMs, ifExists }).catch((error) => {
      if (claim) runtime.claims.end(claim);
      throw error;
    });
    // A repeated request too, since the first may have been stored by a process that is gone.
    if (claim) claim.delivered = true;
    scheduler.own(key);
    scheduler.schedule(key);
    return accepted;
  }

  return {
    userId,
    sessionId: key.sessionId,

    async submit(given, options = {}) {
      assertValid(checkSubmit, options);
      const input = acceptInput(given);
      const { requestId } = options;
      const turnId = `turn_${requestId === undefined ? unique() : fingerprint([keyText(key), requestId])}`;
      await write(async () =>
        send(
          { id: turnId, type: "turn", input, settings: await settingsOf(input, options, scope.variant) },
          turnId,
          options.output,
        ),
      );
      return { turnId };
    },

    async steer(given) {
      const input = acceptInput(given);
      if (isEmptyInput(input)) throw new BelayError("invalid_input", "Steering needs some input.");
      const turnId = `turn_${unique()}`;
      await write(() => send({ id: turnId, type: "steer", input }, turnId));
    },

    async interrupt(turnId) {
      if (turnId !== undefined) assertValid(text, turnId, "turnId");
      runtime.closed.throwIfAborted();
      const stopping = await inSessionOrder(scope, key, async () => {
        const { control, items } = await loadView(scope, key);
        const next = items.find(({ type }) => type === "turn" || type === "steer" || type === "resume");
        const target = turnId ?? activeTurn(control)?.id ?? (next?.type === "resume" ? next.turnId : next?.id);
        if (target) await deliver(scope, key, [interruptItem(target, unique())], { ifExists: true });
        return target;
      });
      if (!stopping) return;
      await scheduler.applyInbox(key, stopping);
      // A queued turn's stop is not in the log yet, so no commit tells those who wait for it here.
      runtime.bus.notify(key, keyText(key), { type: "changed" });
    },

    resume: () =>
      write(async () => {
        const { control, items } = await loadView(scope, key);
        const { turn } = control;
        // Another process may not have acted on the interrupt yet.
        const stopping = !!turn && turn === activeTurn(control) && interruptsTurn(items, turn.id);
        if (!turn || !(stopping || turn.status === "interrupted" || turn.status === "failed")) {
          throw new BelayError(
            "not_found",
            `There is nothing to resume: ${turn ? `the last turn is ${turn.status}` : "the session has no turn"}.`,
          );
        }
        const stops = turn.stops + (stopping ? 1 : 0);
        await send({ id: `resume:${turn.id}:${stops}`, type: "resume", turnId: turn.id }, turn.id);
        return { turnId: turn.id };
      }),

    respond: (requestId, answer) =>
      write(async () => {
        const view = await loadView(scope, key);
        const request = unansweredRequests(view).find((each) => each.id === requestId);
        if (!request) throw notPendingError(requestId);
        if (!(await send(answerItem(requestId, acceptAnswer(request, answer)), activeTurn(view.control)?.id)))
          throw notPendingError(requestId);
      }),

    async setPlanMode(on) {
      assertValid(flag, on, "on");
      if (!runtime.definition.plugins.some(({ name }) => name === PLAN_MODE)) {
        throw new BelayError(
          "invalid_config",
          "This agent has no plan mode. Create it with createHarnessAgent({ planMode: true }).",
        );
      }
      await write(() =>
        deliver(scope, key, [{ id: `values:${unique()}`, type: "values", values: { [PLAN_MODE]: on } }], { untrusted }),
      );
      await scheduler.applyInbox(key);
    },

    async compact() {
      runtime.closing.throwIfAborted();
      await scheduler.runExclusive(key, async ({ journal, broken }) => {
        const { controller, unlink } = linkedController(runtime.closed);
        broken.addEventListener("abort", () => controller.abort(broken.reason));
        try {
          await unlessAborted(
            controller.signal,
            compactNow(baseTurnHost(runtime, key, journal, scope.definition, controller.signal)),
          );
        } finally {
          unlink();
          await journal.flush();
        }
      });
    },

    wait: (turnId, options) =>
      read(async () => replyOrThrow(await waitForStop(runtime, key, turnId, options?.signal), key, turnId)),
    peek: (turnId) => read(() => peekTurn(runtime, key, turnId)),
    pending: () => read(async () => unansweredRequests(await loadView(scope, key))),
    status: () => read(async () => statusOf(await loadView(scope, key))),
    snapshot: () => read(() => snapshotOf(store, key)),
    transcript: () => read(async () => (await snapshotOf(store, key)).messages),
    state: () => read(() => contextOf(store, key)),
    request: (seq) =>
      read(() => {
        assertValid(whole(1), seq, "seq");
        return pastRequest(store, key, seq);
      }),
    events(options = {}) {
      assertValid(checkWatch, options);
      return watchSession(runtime, key, {
        after: options.after ?? 0,
        follow: options.follow ?? true,
        signal: options.signal,
      });
    },
    export: () => exportSession(runtime, key),

    async fork(options = {}) {
      assertValid(checkFork, options);
      const copy = openSession(scope, { ...ids, sessionId: options.sessionId });
      await write(() => forkSession(runtime, key, { ...key, sessionId: copy.sessionId }, options.atTurn));
      return copy;
    },
    delete: () => write(() => deleteSession(scope, key)),
  };
}
