import { randomUUID } from "node:crypto";
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { DEFINITION } from "../core/workspace.ts";
import { digest } from "../lib/digest.ts";
import { exclusively, SCRATCH } from "./local/lock.ts";
import { isStandIn } from "./local/stamps.ts";
import { isGone, processTag } from "./owners.ts";

// A sandbox needs something to mount over where a definition file is missing. Taking that away also undoes the mount
// in every other sandbox on the folder, in any process. So each command leaves a note, and the last one out tidies up.

const keyOf = (root: string) => digest(root, 24);

function clear(root: string, path: string): void {
  const target = join(root, path);
  const stats = lstatSync(target, { throwIfNoEntry: false });
  if (!stats) return;
  if (stats.isDirectory()) {
    for (const name of readdirSync(target)) clear(root, `${path}/${name}`);
    if (!isStandIn(path, stats)) return;
    if (readdirSync(target).length) utimesSync(target, new Date(), new Date());
    else rmdirSync(target);
  } else if (isStandIn(path, stats)) unlinkSync(target);
}

/** Drops a note, and the stand-ins of its folder unless a live command still needs them. */
function leave(running: string, note: string, root: string): void {
  rmSync(join(running, note), { force: true });
  const key = keyOf(root);
  if (readdirSync(running).some((other) => other.startsWith(key) && !isGone(other.split(".")[1]!))) return;
  for (const name of DEFINITION) clear(root, name);
}

/** Runs `act` after `place` has put stand-ins into `root`, and removes them afterwards. */
export async function withStandIns<T>(
  running: string,
  root: string,
  place: () => void,
  act: () => Promise<T>,
): Promise<T> {
  const note = `${keyOf(root)}.${processTag()}.${randomUUID()}`;
  mkdirSync(running, { recursive: true });
  try {
    await exclusively(running, () => {
      writeFileSync(join(running, note), root);
      place();
    });
    return await act();
  } finally {
    // Stand-ins that stay behind do no harm, so a failure here must not cost the command's result.
    await exclusively(running, () => leave(running, note, root)).catch(() => {});
  }
}

/** Tidies up after processes that were killed. */
export async function sweep(running: string): Promise<void> {
  const abandoned = readdirSync(running).filter(
    (note) => !note.startsWith(SCRATCH) && isGone(note.split(".")[1] ?? ""),
  );
  for (const note of abandoned) {
    await exclusively(running, () => leave(running, note, readFileSync(join(running, note), "utf8"))).catch(() => {});
  }
}
