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
import { TEMP_PREFIX, withFolderLock } from "./local/lock.ts";
import { isPlaceholder } from "./local/placeholder-mark.ts";
import { hasProcessEnded, processTag } from "./process/process-tag.ts";

// Where a definition file is missing, a sandbox needs a placeholder to mount over. Removing a placeholder also removes
// that mount in every other sandbox on the folder, in any process. So each running command has a marker file, and the
// last command to end removes the placeholders.

const keyOf = (root: string) => digest(root, 24);

function removePlaceholders(root: string, path: string): void {
  const target = join(root, path);
  const stats = lstatSync(target, { throwIfNoEntry: false });
  if (!stats) return;
  if (stats.isDirectory()) {
    for (const name of readdirSync(target)) removePlaceholders(root, `${path}/${name}`);
    if (!isPlaceholder(path, stats)) return;
    if (readdirSync(target).length) utimesSync(target, new Date(), new Date());
    else rmdirSync(target);
  } else if (isPlaceholder(path, stats)) unlinkSync(target);
}

/** Removes a marker, and the placeholders of its folder unless a running command still needs them. */
function removeMarker(running: string, marker: string, root: string): void {
  rmSync(join(running, marker), { force: true });
  const key = keyOf(root);
  if (readdirSync(running).some((other) => other.startsWith(key) && !hasProcessEnded(other.split(".")[1]!))) return;
  for (const name of DEFINITION) removePlaceholders(root, name);
}

/** Runs `act` after `create` has put placeholders into `root`, and removes them afterwards. */
export async function withPlaceholders<T>(
  running: string,
  root: string,
  create: () => void,
  act: () => Promise<T>,
): Promise<T> {
  const marker = `${keyOf(root)}.${processTag()}.${randomUUID()}`;
  mkdirSync(running, { recursive: true });
  try {
    await withFolderLock(running, () => {
      writeFileSync(join(running, marker), root);
      create();
    });
    return await act();
  } finally {
    // Leftover placeholders do no harm, so a failure here must not lose the command's result.
    await withFolderLock(running, () => removeMarker(running, marker, root)).catch(() => {});
  }
}

/** Removes the markers and placeholders of processes that were killed. */
export async function removeAbandoned(running: string): Promise<void> {
  const abandoned = readdirSync(running).filter(
    (marker) => !marker.startsWith(TEMP_PREFIX) && hasProcessEnded(marker.split(".")[1] ?? ""),
  );
  for (const marker of abandoned) {
    await withFolderLock(running, () =>
      removeMarker(running, marker, readFileSync(join(running, marker), "utf8")),
    ).catch(() => {});
  }
}
