import { setTimeout as sleep } from "node:timers/promises";
import {
  BelayError,
  decodeText,
  type FileChange,
  type FileHistory,
  isBinary,
  type PluginHost,
  type RewindResult,
  type TurnRange,
} from "../../kit.ts";
import { type Archive, type Entry, type Head, openArchive } from "./archive.ts";
import { namedPaths } from "./named-paths.ts";
import { openTree } from "./open-tree.ts";
import { isAlive, type Recorder, type Root } from "./recorder.ts";
import { isFile, netChanges, restoreChanges } from "./restore.ts";
import { isSameState, type Tree } from "./tree.ts";

const MAX_TEXT_BYTES = 2 ** 20;
const MAX_TOTAL_TEXT_BYTES = 16 * 2 ** 20;
/** How long a restore waits for the calls of interrupted turns to end. */
const STOP_WAIT_MS = 6000;
const POLL_MS = 25;

function refuseUnlessRecorded(head: Head | undefined, { place }: Tree, { ranTools }: TurnRange): void {
  for (const turnId of ranTools) {
    const turn = head?.turns.find(({ id }) => id === turnId);
    if (turn && !turn.failure && turn.place === place) continue;
    if (turn && !turn.failure) {
      const message = "Those turns worked in another folder. Set project (--project) as it was for them.";
      throw new BelayError("invalid_input", message);
    }
    const cause = turn?.failure ?? "it was pruned, the session is a copy, or checkpoints were off";
    throw new BelayError("invalid_input", `The turn ${turnId} has no checkpoint: ${cause}. Rewind without files.`);
  }
}

const sizeOf = (entry: Entry | undefined) => (entry?.kind === "unkept" ? Infinity : (entry?.at?.size ?? 0));

async function textOfEntry(archive: Archive, entry: Entry | undefined): Promise<string | undefined> {
  const content = entry && (await archive.contentOf(entry));
  if (!content) return "";
  return (await isBinary(content)) ? undefined : (await decodeText(content)).text;
}

/** Leaves out the calls of file tools whose every file is back as it was. */
async function withoutUndone(tree: Tree, writes: RewindResult["writes"], restored: Set<string | undefined>) {
  const kept: RewindResult["writes"] = [];
  for (const write of writes) {
    const paths = await Promise.all(namedPaths(write.tool, write.args).map(tree.resolve));
    if (!paths.length || !paths.every((path) => restored.has(path))) kept.push(write);
  }
  return kept;
}

export function createHistory(host: PluginHost, recorder: Recorder): FileHistory {
  async function changesOf(root: Root, range: TurnRange | undefined) {
    const archive = openArchive(host, root);
    const tree = openTree(host.workspace(root));
    const head = (await archive.load())?.head;
    if (range) refuseUnlessRecorded(head, tree, range);
    const turnIds = new Set(range?.turnIds ?? head?.turns.flatMap(({ id, place }) => (place === tree.place ? id : [])));
    const records = head?.records.filter(({ turnId }) => turnIds.has(turnId)) ?? [];
    return { archive, tree, records, changes: await netChanges(archive, records) };
  }

  async function waitForCalls(root: Root, { turnIds }: TurnRange): Promise<void> {
    const archive = openArchive(host, root);
    for (const deadline = Date.now() + STOP_WAIT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
      const running = (await archive.load())?.head.running ?? [];
      if (!running.some((call) => isAlive(call) && turnIds.includes(call.turnId))) return;
    }
  }

  return {
    async changes(root, range) {
      await recorder.catchUp(root);
      const { archive, changes } = await changesOf(root, range);
      const listed: FileChange[] = [];
      let bytesLeft = MAX_TOTAL_TEXT_BYTES;
      for (const { path, before, after } of changes) {
        if (isSameState(before, after) || !(isFile(before) || isFile(after))) continue;
        const change: FileChange = { path, status: "modified" };
        if (!isFile(before)) change.status = "added";
        if (!isFile(after)) change.status = "deleted";
        listed.push(change);
        const sizes = [sizeOf(before), sizeOf(after)] as const;
        if (Math.max(...sizes) > Math.min(MAX_TEXT_BYTES, bytesLeft)) continue;
        const texts = { before: await textOfEntry(archive, before), after: await textOfEntry(archive, after) };
        if (texts.before === undefined || texts.after === undefined) continue;
        Object.assign(change, texts);
        bytesLeft -= sizes[0] + sizes[1];
      }
      return listed;
    },

    async restore(root, range, { writes, dryRun }) {
      if (!dryRun) await waitForCalls(root, range);
      await recorder.catchUp(root, dryRun ? [] : range.turnIds);
      const { archive, tree, records, changes } = await changesOf(root, range);
      const conflicts = await restoreChanges(archive, tree, changes, dryRun);
      const left = new Set(conflicts);
      const restored = new Set(changes.map(({ path }) => path).filter((path) => !left.has(path)));
      if (!dryRun) {
        // An earlier turn's child may be in a call, and what has just been restored is not its work.
        await recorder.skipChanges(root);
        // What was left stays on record, so that a rewind to an earlier turn names it again.
        const lists = new Set(records.map(({ list }) => list));
        await recorder.edit(root, ({ head }) => {
          for (const record of head.records.filter(({ list }) => lists.has(list))) {
            record.only = record.only?.filter((path) => left.has(path)) ?? conflicts;
          }
          head.records = head.records.filter(({ only }) => only?.length !== 0);
        });
      }
      return { writes: await withoutUndone(tree, writes, restored), conflicts };
    },
  };
}
