import { LRUCache } from "lru-cache";
import { BelayError, type Caller, createKeyedQueue, errorMessage, type PluginHost } from "../../kit.ts";
import {
  type Archive,
  type Change,
  eraseArchive,
  type Head,
  openArchive,
  packsOf,
  type RunningCall,
} from "./archive.ts";
import {
  type Baseline,
  loadBaseline,
  type SeenChange,
  type SizeLimits,
  storeBaseline,
  TooLargeError,
  updateBaseline,
  withFolders,
  withoutUnhidden,
} from "./baseline.ts";
import { openTree } from "./open-tree.ts";
import type { Tree } from "./tree.ts";

// The files are compared with the baseline before and after each call that may write. What changes while a call runs
// is its turn's work. What changes at any other time is someone else's, and only moves the baseline on.

const HEARTBEAT_MS = 2000;
/** A call that has had no heartbeat for this long died with its process. */
const DEAD_AFTER_MS = 5000;
/** A disk's clock lags this much behind `Date.now()`. */
const CLOCK_LAG_MS = 20;
const MAX_TRIES = 20;
const MAX_FILES_IN_MEMORY = 300_000;

export const isAlive = ({ seenAt }: RunningCall): boolean => Date.now() - seenAt < DEAD_AFTER_MS;

function markUnsure(changes: SeenChange[], { startedAt, seenAt }: RunningCall): Change[] {
  const keptContents = new Set(changes.map(({ before }) => before?.hash));
  const keptIds = new Set(changes.map(({ before, stampBefore }) => before?.at && stampBefore?.id));
  return changes.map(({ stamp, stampBefore: _, ...change }) => {
    if (!stamp) return change;
    const isAfterDeath = stamp.changedAt > seenAt + DEAD_AFTER_MS;
    // It came from an ignored path or from outside, so this may be its only copy.
    const isOlder = Boolean(stamp.bornAt) && stamp.bornAt! < startedAt - CLOCK_LAG_MS;
    const wasMovedIn =
      !change.before &&
      change.after?.kind === "file" &&
      isOlder &&
      !keptContents.has(change.after.hash) &&
      !keptIds.has(stamp.id);
    return isAfterDeath || wasMovedIn ? { ...change, unsure: true } : change;
  });
}

type NewCall = Pick<RunningCall, "id" | "turnId" | "paths">;

/** A root session. Its children share its files, and so its checkpoints. */
export type Root = Caller & { sessionId: string };

/** One change of a head, which is tried again if another process changes that head first. */
export interface Edit {
  head: Head;
  archive: Archive;
  tree: Tree;
}

export interface Recorder {
  /** Notes that the turn runs tools with checkpoints on, and drops the oldest turns. */
  noteTurn(root: Root, turn: { id: string; isChild: boolean }): Promise<{ isFirst: boolean }>;
  /** Takes a checkpoint before a call. The returned function takes the one after it. */
  watch(root: Root, call: NewCall): Promise<() => Promise<void>>;
  /** Records what calls that have not ended have changed so far. Those of the turns `ending` count as ended. */
  catchUp(root: Root, ending?: string[]): Promise<void>;
  /** Takes a checkpoint whose changes are no turn's work, although a call may be running. */
  skipChanges(root: Root): Promise<void>;
  /** Does nothing if the session has no checkpoints. */
  edit(root: Root, change: (edit: Edit) => Promise<void> | void): Promise<void>;
}

export function createRecorder(host: PluginHost, settings: SizeLimits & { turns: number }): Recorder {
  const edits = createKeyedQueue();
  const baselines = new LRUCache<string, Baseline>({
    maxSize: MAX_FILES_IN_MEMORY,
    sizeCalculation: ({ files }) => files.size + 100,
  });
  const warnedPlaces = new LRUCache<string, true>({ max: 10_000 });
  const keyOf = ({ userId = "", sessionId }: Root) => JSON.stringify([userId, sessionId]);

  async function tryEdit(root: Root, change: Parameters<Recorder["edit"]>[1], creates: boolean): Promise<boolean> {
    const archive = openArchive(host, root);
    const loaded = await archive.load();
    if (!loaded && !creates) return true;
    const head: Head = structuredClone(loaded?.head) ?? { turns: [], running: [], records: [] };
    try {
      await change({ head, archive, tree: openTree(host.workspace(root)) });
      if (JSON.stringify(head) === JSON.stringify(loaded?.head) || (await archive.save(head, loaded))) return true;
    } catch (error) {
      baselines.delete(keyOf(root));
      await archive.discard();
      // Another process may have removed a file that the old head named.
      if ((await archive.load())?.version === loaded?.version) throw error;
    }
    return false;
  }

  function edit(root: Root, change: Parameters<Recorder["edit"]>[1], creates = false): Promise<void> {
    return edits.run(keyOf(root), async () => {
      for (let tries = 0; tries < MAX_TRIES; tries++) if (await tryEdit(root, change, creates)) return;
      throw new BelayError("conflict", "Other processes keep changing this session's checkpoints. Try again.");
    });
  }

  /** Moves the baseline on. The changes are the work of `author`, if there is one. `opening` is about to start. */
  async function checkpoint(root: Root, { head, archive, tree }: Edit, author?: RunningCall, opening?: RunningCall) {
    if (head.baseline?.place !== tree.place) delete head.baseline;
    const isFirst = !head.baseline;
    const baseline = await loadBaseline(archive, head, baselines.get(keyOf(root)));
    const named = withFolders(head.running.flatMap(({ paths }) => paths));
    const newlyNamed = new Set([...withFolders(opening?.paths ?? [])].filter((path) => !named.has(path)));
    const changes = await updateBaseline(archive, tree, baseline, new Set([...named, ...newlyNamed]), settings);
    if (changes.length || isFirst) head.baseline = await storeBaseline(archive, baseline, changes, tree.place);
    baselines.set(keyOf(root), baseline);
    if (!author || isFirst) return;

    // An ignored file that is named for the first time is new to the baseline, but not to the tree.
    const real = changes.filter(({ path, before }) => before || !newlyNamed.has(path));
    const made = markUnsure(await withoutUnhidden(archive, baseline, real, named), author);
    if (!made.length) return;
    const packs = packsOf(made.flatMap(({ before, after }) => [before, after]));
    head.records.push({ turnId: author.turnId, list: await archive.writeList(made), packs });
  }

  /** The newest call that is alive, or else the last that died. */
  const authorOf = ({ running }: Head) => running.findLast(isAlive) ?? running.at(-1);

  /** The turn goes on without a checkpoint, and so do the others that are changing files now. */
  async function giveUp(root: Root, turnIds: string[], error: unknown): Promise<void> {
    const isTooLarge = error instanceof TooLargeError;
    // Callers read the failure, and another error may name paths of this machine.
    const failure = isTooLarge ? error.message : "taking it failed";
    const warning = isTooLarge
      ? `The folder is too large: ${failure}. List more in .gitignore, or raise that setting.`
      : `A checkpoint failed: ${errorMessage(error)}`;
    await edit(root, ({ head, tree }) => {
      const failed = [...turnIds, ...head.running.map(({ turnId }) => turnId)];
      for (const turn of head.turns) if (failed.includes(turn.id)) turn.failure = failure;
      head.running = [];
      delete head.baseline;
      if (isTooLarge && warnedPlaces.has(tree.place)) return;
      if (isTooLarge) warnedPlaces.set(tree.place, true);
      host.logger.warn({ ...root }, `Changes to files cannot be undone. ${warning}`);
    });
  }

  function dropOldTurns(head: Head): void {
    const oldestKept = head.turns.filter(({ isChild }) => !isChild).at(-settings.turns);
    if (oldestKept) head.turns = head.turns.slice(head.turns.indexOf(oldestKept));
    const kept = new Set(head.turns.map(({ id }) => id));
    head.records = head.records.filter(({ turnId }) => kept.has(turnId));
  }

  async function begin(root: Root, call: NewCall): Promise<RunningCall | undefined> {
    let opening: RunningCall | undefined;
    await edit(root, async (editing) => {
      const { head, tree } = editing;
      if (head.turns.find(({ id }) => id === call.turnId)?.failure) return;
      const paths = (await Promise.all(call.paths.map(tree.resolve))).filter((path) => path !== undefined);
      opening = { ...call, paths, startedAt: Date.now(), seenAt: 0 };
      await checkpoint(root, editing, authorOf(head), opening);
      const others = head.running.filter((other) => other.id !== call.id && isAlive(other));
      head.running = [...others, { ...opening, seenAt: Date.now() }];
    });
    return opening;
  }

  function end(root: Root, call: RunningCall): Promise<void> {
    return edit(root, async (editing) => {
      if (editing.head.baseline) await checkpoint(root, editing, { ...call, seenAt: Infinity });
      editing.head.running = editing.head.running.filter(({ id }) => id !== call.id);
    });
  }

  function renewHeartbeat(root: Root, id: string): void {
    const renewed = edit(root, ({ head }) => {
      for (const call of head.running) if (call.id === id) call.seenAt = Date.now();
    });
    // The next beat tries again.
    renewed.catch(() => {});
  }

  return {
    edit,
    async noteTurn(root, turn) {
      let isFirst = false;
      const note = ({ head, tree }: Edit) => {
        isFirst = !head.turns.length;
        const known = head.turns.find(({ id }) => id === turn.id);
        if (!known) head.turns.push({ ...turn, place: tree.place });
        else if (known.place !== tree.place) known.failure = "the turn went on in another folder";
        dropOldTurns(head);
      };
      await edit(root, note, true);
      // Only this creates a head, so only this can bring one back for a session that has just been deleted.
      const key = { agent: host.name, userId: root.userId ?? "", sessionId: root.sessionId };
      if (isFirst && !(await host.store.get(key))) await eraseArchive(host, root);
      return { isFirst };
    },
    async watch(root, call) {
      const fail = (error: unknown) => giveUp(root, [call.turnId], error).then(() => undefined);
      const running = await begin(root, call).catch(fail);
      if (!running) return async () => {};
      const heartbeat = setInterval(renewHeartbeat, HEARTBEAT_MS, root, call.id).unref();
      return () =>
        end(root, running)
          .catch(fail)
          .finally(() => clearInterval(heartbeat));
    },
    skipChanges: (root) =>
      edit(root, async (editing) => {
        if (editing.head.running.length) await checkpoint(root, editing);
      }),
    async catchUp(root, ending = []) {
      const caughtUp = edit(root, async (editing) => {
        const { head, tree } = editing;
        if (!head.running.length || head.baseline?.place !== tree.place) return;
        await checkpoint(root, editing, authorOf(head));
        head.running = head.running.filter((call) => isAlive(call) && !ending.includes(call.turnId));
      });
      await caughtUp.catch((error) => {
        if (!(error instanceof TooLargeError)) throw error;
        return giveUp(root, [], error);
      });
    },
  };
}
