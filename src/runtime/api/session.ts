import type { Session, SessionIds, SubmitOptions } from "../../core/agent.ts";
import { checkOnly } from "../../core/check-only.ts";
import { BelayError } from "../../core/errors.ts";
import type { InputWithFiles } from "../../core/message.ts";
import { inputOfRun } from "../../core/message.ts";
import { valueKey } from "../../core/names.ts";
import type { Schema } from "../../core/schema.ts";
import { keyText } from "../../core/store.ts";
import { fields, flag, id, text, whole } from "../../lib/check.ts";
import { authFields } from "../../lib/check-auth.ts";
import { parseTime } from "../../lib/times.ts";
import { activeTurn } from "../../session/control.ts";
import type { Target } from "../../session/facts.ts";
import { fingerprint } from "../../session/fingerprint.ts";
import { type Item, interruptItem } from "../../session/inbox.ts";
import { acceptInputWithFiles, isEmptyInput } from "../../session/input.ts";
import { turnHasMoreRights } from "../../session/rights.ts";
import { peekTurn, replyOrThrow, waitForStop } from "../events/wait.ts";
import { watchSession } from "../events/watch.ts";
import { loadControl } from "../log/read.ts";
import { readConversation, snapshotOf } from "../log/snapshot.ts";
import { streamTranscript } from "../log/transcript.ts";
import { contextOf, loadView, pastRequest, type SessionView, statusOf, unansweredRequests } from "../log/views.ts";
import { refuseCompactionOverQuota } from "../spend/refuse-over-quota.ts";
import type { Claim } from "../worker/claims.ts";
import { storeFeedback, storeTitle } from "./annotate.ts";
import { acceptAnswerItem } from "./answers.ts";
import { readAttachments } from "./attachments.ts";
import { compactSession } from "./compact.ts";
import { deleteSession } from "./delete-session.ts";
import { checkItem, deliver, type EnqueueRequest, enqueue, notPendingError } from "./enqueue.ts";
import { listFileChanges } from "./file-changes.ts";
import { resumeItem, storedAnswer } from "./resume.ts";
import { rewindSession } from "./rewind.ts";
import { sayItem } from "./say.ts";
import { type AgentScope, inSessionOrder, keyOf } from "./scope.ts";
import { signalItem, storeSignal } from "./signals.ts";
import { addTimer, scheduledTurns } from "./timers.ts";
import { acceptCall, assertValid, checkRun, checkSignal, checkSubmit, identityOf, settingsOf } from "./validate.ts";
import { withdrawInput } from "./withdraw.ts";

/** The name of the plugin, and of the session value, that `setPlanMode` is for. */
const PLAN_MODE = { plugin: "planMode", value: "belay:planMode" };
const checkWatch = fields({ after: whole(0), signal: checkSignal, follow: flag });
const checkSnapshot = fields({ last: whole(0), messages: flag });
const checkSteer = fields({ requestId: id });
const checkMessages = fields({ upTo: whole(0), images: flag, origins: flag });
const checkRespond = fields({ by: fields({ userId: id, ...authFields }, { required: ["userId"] }) });
const checkFork = fields({ sessionId: id, atTurn: text });

/** The turn that `interrupt()` stops when it is given no id: the active turn, or else the next one in the inbox. */
function defaultTurnToInterrupt({ control, items }: SessionView): string | undefined {
  const active = activeTurn(control);
  if (active) return active.id;
  const next = items.find(({ type }) => type === "turn" || type === "steer" || type === "resume");
  return next?.type === "resume" ? next.turnId : next?.id;
}

/** The `Session` object that `agent.session()` returns. Nothing is read or stored until one of its methods is called. */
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

  /** Reads are allowed until the agent has finished draining. */
  async function read<T>(work: () => Promise<T>): Promise<T> {
    runtime.closed.throwIfAborted();
    return work();
  }

  /** Claims the turn if it should run here: the worker is `"own"`, or the turn uses objects that cannot be stored. */
  function claimFor(turnId: string, output: Schema | undefined): Claim | undefined {
    const usesLocalObjects = Boolean(scope.variant || output);
    const runsHere = runtime.worker === "own" || (runtime.worker && usesLocalObjects);
    if (!runsHere || runtime.claims.get(keyText(key), turnId)) return undefined;
    return { key, turnId, definition: scope.definition, output, delivered: false };
  }

  function enqueueItem(
    item: Item,
    turnId: string | undefined,
    { output, saveFiles }: { output?: Schema } & Pick<EnqueueRequest, "saveFiles"> = {},
  ): Promise<boolean> {
    const claim = turnId ? claimFor(turnId, output) : undefined;
    return enqueue(scope, { key, items: [item], saveFiles, claim, untrusted, auth: ids.auth });
  }

  async function submitTurn(given: InputWithFiles, options: SubmitOptions, run?: Target): Promise<{ turnId: string }> {
    const { requestId } = options;
    const at = options.at === undefined ? undefined : parseTime(options.at);
    const turnId = `turn_${requestId === undefined ? unique() : fingerprint([keyText(key), requestId])}`;
    await write(async () => {
      const { input, saveFiles } = await readAttachments(scope, key, given);
      const settings = {
        ...identityOf(ids),
        ...(await settingsOf(input, options, scope.variant)),
        ...(run && { run }),
      };
      if (checkOnly.has(options)) await checkItem(scope, key, { id: turnId, type: "turn", input, settings });
      else if (at === undefined)
        await enqueueItem({ id: turnId, type: "turn", input, settings }, turnId, { output: options.output, saveFiles });
      else await addTimer(scope, key, { id: turnId, type: "timer", at, input, settings }, { untrusted, saveFiles });
    });
    return { turnId };
  }

  return {
    userId,
    sessionId: key.sessionId,

    async submit(given, options = {}) {
      assertValid(checkSubmit, options);
      return submitTurn(acceptInputWithFiles(given), options);
    },

    async run(name, args = {}, options = {}) {
      assertValid(checkRun, options);
      const call = acceptCall(name, args);
      // Providers refuse a history in which a tool call follows no message of the user.
      return submitTurn(inputOfRun(name), options, call);
    },

    async steer(given, options = {}) {
      assertValid(checkSteer, options);
      const { requestId } = options;
      const accepted = acceptInputWithFiles(given);
      if (isEmptyInput(accepted)) throw new BelayError("invalid_input", "Steering needs some input.");
      const turnId = `turn_${requestId === undefined ? unique() : fingerprint([keyText(key), "steer", requestId])}`;
      await write(async () => {
        const { input, saveFiles } = await readAttachments(scope, key, accepted);
        await enqueueItem({ id: turnId, type: "steer", input, identity: identityOf(ids) }, turnId, { saveFiles });
      });
    },

    async withdraw(itemId) {
      assertValid(text, itemId, "id");
      runtime.closing.throwIfAborted();
      await withdrawInput(scope, key, itemId);
    },

    async rewind(options) {
      // Input that this process has accepted is stored first, so that the rewind sees it.
      await write(async () => {});
      return rewindSession(scope, key, options);
    },

    changes: (options = {}) => read(() => listFileChanges(runtime, key, options)),

    async update(changes) {
      await write(() => storeTitle(scope, key, changes, ids.auth));
      await scheduler.applyInbox(key);
    },

    async feedback(turnId, feedback) {
      await write(() => storeFeedback(scope, key, turnId, feedback, ids.auth));
      await scheduler.applyInbox(key);
    },

    async signal(name, value, options = {}) {
      const item = signalItem(scope, name, value, options);
      await write(() => storeSignal(scope, key, item, { untrusted, auth: ids.auth }));
    },

    async interrupt(turnId) {
      if (turnId !== undefined) assertValid(text, turnId, "turnId");
      runtime.closed.throwIfAborted();
      const interruptedId = await inSessionOrder(scope, key, async () => {
        const view = await loadView(store, key);
        const target = turnId ?? defaultTurnToInterrupt(view);
        if (target) await deliver(scope, key, [interruptItem(target, unique())], { ifExists: true });
        return target;
      });
      if (!interruptedId) return;
      await scheduler.applyInbox(key, interruptedId);
      // A queued turn's stop is not in the log yet, so no commit wakes the `wait()` calls in this process.
      runtime.bus.notify(key, keyText(key), { type: "changed" });
    },

    resume: () =>
      write(async () => {
        const view = await loadView(store, key);
        const item = storedAnswer(view) ?? resumeItem(view);
        const turnId = view.control.turn!.id;
        if (turnHasMoreRights(view.control, identityOf(ids))) {
          throw new BelayError("forbidden", "The last turn has rights that this caller lacks. Send a new message.");
        }
        await enqueueItem(item, turnId);
        return { turnId };
      }),

    respond: (requestId, answer, options = {}) =>
      write(async () => {
        assertValid(checkRespond, options);
        const view = await loadView(store, key);
        const item = await acceptAnswerItem(scope, key, view, { requestId, answer, by: options.by });
        const stored = await enqueueItem(item, activeTurn(view.control)?.id);
        if (!stored) throw notPendingError(requestId);
      }),

    async setPlanMode(on) {
      assertValid(flag, on, "on");
      const plugin = runtime.definition.plugins.find(({ name }) => name === PLAN_MODE.plugin);
      if (!plugin) {
        throw new BelayError(
          "invalid_config",
          "This agent has no plan mode. Create it with createHarnessAgent({ planMode: true }).",
        );
      }
      const values: Record<string, boolean> = { [PLAN_MODE.value]: on };
      // A plan mode that a user wrote reads their own value named `planMode`.
      if (!plugin.inherits?.includes(PLAN_MODE.value)) values[valueKey("planMode")] = on;
      await write(() =>
        deliver(scope, key, [{ id: `values:${unique()}`, type: "values", values }], {
          untrusted,
        }),
      );
      await scheduler.applyInbox(key);
    },

    async setHandoff(on) {
      assertValid(flag, on, "on");
      await write(() => deliver(scope, key, [{ id: `handoff:${unique()}`, type: "handoff", on }], { untrusted }));
      await scheduler.applyInbox(key);
    },

    async say(given) {
      await write(async () => deliver(scope, key, [await sayItem(scope, key, given)], { untrusted }));
      await scheduler.applyInbox(key);
    },

    async compact() {
      runtime.closing.throwIfAborted();
      if (runtime.quota) await refuseCompactionOverQuota(runtime, key);
      await scheduler.runExclusive(key, (session) => compactSession(scope, session));
    },

    wait: (turnId, options) =>
      read(async () => replyOrThrow(await waitForStop(runtime, key, turnId, options?.signal), key, turnId)),
    peek: (turnId) => read(() => peekTurn(runtime, key, turnId)),
    pending: () => read(async () => unansweredRequests(await loadView(store, key))),
    scheduled: () => read(() => scheduledTurns(store, key)),
    status: () => read(async () => statusOf(await loadView(store, key))),
    snapshot: (options = {}) =>
      read(() => {
        assertValid(checkSnapshot, options);
        return snapshotOf(store, key, options);
      }),
    transcript: () => read(async () => (await readConversation(store, key, await loadControl(store, key))).messages),
    messages(options = {}) {
      assertValid(checkMessages, options);
      runtime.closed.throwIfAborted();
      return streamTranscript(store, key, options);
    },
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

    async *export() {
      const { exportSession } = await import("../log/export-import.ts");
      yield* exportSession(runtime, key);
    },

    async fork(options = {}) {
      assertValid(checkFork, options);
      const copy = openSession(scope, { ...ids, sessionId: options.sessionId });
      await write(async () => {
        const { forkSession } = await import("../log/export-import.ts");
        await forkSession(runtime, key, { ...key, sessionId: copy.sessionId }, options.atTurn, identityOf(ids));
      });
      return copy;
    },
    delete: () => write(() => deleteSession(scope, key)),
  };
}
