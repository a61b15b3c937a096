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
import { bareHost } from "../worker/run-turn.ts";
import { type Door, deliver, inLine, keyOf, notPending, unanswered, viewOf } from "./enqueue.ts";
import { accept, acceptAnswer, checkSignal, checkSubmit, settingsOf } from "./validate.ts";

/** The name of the plugin, and of the session value, that `setPlanMode` is for. */
const PLAN_MODE = "planMode";
const checkWatch = fields({ after: whole(0), signal: checkSignal, follow: flag });
const checkFork = fields({ sessionId: id, atTurn: text });

async function deleteSession(door: Door, key: SessionKey): Promise<void> {
  const { store, definition } = door.node;
  const { agent, userId, sessionId } = key;
  // A child that has not begun is known only to its parent's log. A damaged log must not keep its session from going.
  const { tasks } = await loadControl(store, key).catch((error) => {
    if (hasCode(error, "store_error")) return emptyControl();
    throw error;
  });
  // Before its children, so that it can start no more. Deleting it again finishes what a crash left.
  await store.delete(key);
  door.scheduler.forget(key);
  for (const task of tasks) {
    if (isLive(task) && !task.relayed) await deleteSession(door, { ...key, sessionId: task.sessionId });
  }
  for (let children = [key]; children.length; ) {
    children = (await store.list({ agent, userId, parent: sessionId, limit: 100 })).map((child) => child.key);
    for (const child of children) await deleteSession(door, child);
  }
  for (const plugin of definition.plugins) await plugin.eraseSession?.({ userId: userId || undefined, sessionId });
}

export function openSession(door: Door, ids: SessionIds): Session {
  const { node, scheduler } = door;
  const { store } = node;
  const { unique } = node.services.world;
  const key = keyOf(door, ids);
  const { userId, untrusted } = ids;

  /** New work is refused as soon as the agent starts to close. */
  async function write<T>(work: () => Promise<T>): Promise<T> {
    node.closing.throwIfAborted();
    return inLine(door, key, work);
  }

  async function read<T>(work: () => Promise<T>): Promise<T> {
    node.closed.throwIfAborted();
    return work();
  }

  /** Delivers an item that sets a turn going. It runs here if only this process has all that it needs. */
  async function send(item: Item, turnId: string | undefined, output?: Schema): Promise<boolean> {
    const needsThisProcess = node.worker === "own" || (node.worker && (door.variant || output));
    const claim: Claim | undefined =
      turnId && needsThisProcess && !node.claims.get(keyText(key), turnId)
        ? { key, turnId, definition: door.definition, output, delivered: false }
        : undefined;
    if (claim) node.claims.add(claim);
    const wakeInMs = claim && door.variant ? node.leaseMs : 0;
    // Only input makes a session: an answer must not bring a deleted one back.
    const ifExists = item.type === "answer" || item.type === "resume";
    const accepted = await deliver(door, key, [item], { untrusted, wakeInMs, ifExists }).catch((error) => {
      if (claim) node.claims.end(claim);
      throw error;
    });
    // A repeated request too, since the first may have been stored by a process that is gone.
    if (claim) claim.delivered = true;
    scheduler.own(key);
    scheduler.kick(key);
    return accepted;
  }

  return {
    userId,
    sessionId: key.sessionId,

    async submit(given, options = {}) {
      accept(checkSubmit, options);
      const input = acceptInput(given);
      const { requestId } = options;
      const turnId = `turn_${requestId === undefined ? unique() : fingerprint([keyText(key), requestId])}`;
      await write(async () =>
        send(
          { id: turnId, type: "turn", input, settings: await settingsOf(input, options, door.variant) },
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
      if (turnId !== undefined) accept(text, turnId, "turnId");
      node.closed.throwIfAborted();
      const stopping = await inLine(door, key, async () => {
        const { control, items } = await viewOf(door, key);
        const next = items.find(({ type }) => type === "turn" || type === "steer" || type === "resume");
        const target = turnId ?? activeTurn(control)?.id ?? (next?.type === "resume" ? next.turnId : next?.id);
        if (target) await deliver(door, key, [interruptItem(target, unique())], { ifExists: true });
        return target;
      });
      if (!stopping) return;
      await scheduler.tidy(key, stopping);
      // A queued turn's stop is not in the log yet, so no commit tells those who wait for it here.
      node.hub.notify(key, keyText(key), { type: "changed" });
    },

    resume: () =>
      write(async () => {
        const { control, items } = await viewOf(door, key);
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
        const view = await viewOf(door, key);
        const request = unanswered(view).find((each) => each.id === requestId);
        if (!request) throw notPending(requestId);
        if (!(await send(answerItem(requestId, acceptAnswer(request, answer)), activeTurn(view.control)?.id)))
          throw notPending(requestId);
      }),

    async setPlanMode(on) {
      accept(flag, on, "on");
      if (!node.definition.plugins.some(({ name }) => name === PLAN_MODE)) {
        throw new BelayError(
          "invalid_config",
          "This agent has no plan mode. Create it with createHarnessAgent({ planMode: true }).",
        );
      }
      await write(() =>
        deliver(door, key, [{ id: `values:${unique()}`, type: "values", values: { [PLAN_MODE]: on } }], { untrusted }),
      );
      await scheduler.tidy(key);
    },

    async compact() {
      node.closing.throwIfAborted();
      await scheduler.errand(key, async ({ journal, broken }) => {
        const { controller, unlink } = linkedController(node.closed);
        broken.addEventListener("abort", () => controller.abort(broken.reason));
        try {
          await unlessAborted(
            controller.signal,
            compactNow(bareHost(node, key, journal, door.definition, controller.signal)),
          );
        } finally {
          unlink();
          await journal.flush();
        }
      });
    },

    wait: (turnId, options) =>
      read(async () => replyOrThrow(await waitForStop(node, key, turnId, options?.signal), key, turnId)),
    peek: (turnId) => read(() => peekTurn(node, key, turnId)),
    pending: () => read(async () => unanswered(await viewOf(door, key))),
    status: () => read(async () => statusOf(await viewOf(door, key))),
    snapshot: () => read(() => snapshotOf(store, key)),
    transcript: () => read(async () => (await snapshotOf(store, key)).messages),
    state: () => read(() => contextOf(store, key)),
    request: (seq) =>
      read(() => {
        accept(whole(1), seq, "seq");
        return pastRequest(store, key, seq);
      }),
    events(options = {}) {
      accept(checkWatch, options);
      return watchSession(node, key, {
        after: options.after ?? 0,
        follow: options.follow ?? true,
        signal: options.signal,
      });
    },
    export: () => exportSession(node, key),

    async fork(options = {}) {
      accept(checkFork, options);
      const copy = openSession(door, { ...ids, sessionId: options.sessionId });
      await write(() => forkSession(node, key, { ...key, sessionId: copy.sessionId }, options.atTurn));
      return copy;
    },
    delete: () => write(() => deleteSession(door, key)),
  };
}
