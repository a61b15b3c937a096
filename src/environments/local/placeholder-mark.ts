import { type Stats, utimesSync } from "node:fs";
import { join } from "node:path";
import { isDefinition } from "../paths.ts";

const PLACEHOLDER_RANGE = 1_000_003;

/**
 * A placeholder is a definition file that is in a room only while a command runs there. It is marked by its modified
 * time: a second in January 1970 that depends on its path. Readers treat it as missing, so one left by a killed process
 * does no harm. Once it is written, moved or copied, its time does not match, and it is an ordinary file.
 */
const placeholderTime = (path: string) =>
  1000 + Buffer.from(path).reduce((sum, byte) => (sum * 31 + byte) % PLACEHOLDER_RANGE, 0);

export function markPlaceholder(root: string, path: string): void {
  utimesSync(join(root, path), placeholderTime(path), placeholderTime(path));
}

export const isPlaceholder = (path: string, stats: Stats): boolean =>
  stats.mtimeMs < 2000 * PLACEHOLDER_RANGE && stats.mtimeMs === placeholderTime(path) * 1000 && isDefinition(path);
