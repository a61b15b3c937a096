import { type Stats, utimesSync } from "node:fs";
import { join } from "node:path";
import { isDefinition } from "../paths.ts";

export const versionOf = (stats: Stats): string => `${stats.ino}-${stats.size}-${stats.mtimeMs}-${stats.ctimeMs}`;

/** The disk's clock moves in ticks, so two writes could share a time. Ours get one of their own, in seconds. */
export const freshTime = (ms = Date.now()): number => (ms + Math.random()) / 1000;

const STAND_IN_RANGE = 1_000_003;

/**
 * The time, in seconds of January 1970, of a definition file that stands in a room only while a command runs there.
 * Readers take it for absent, so one left by a killed process does no harm. Written to, moved or copied, it no longer
 * has its path's time, and is the room's own.
 */
const standInTime = (path: string) =>
  1000 + Buffer.from(path).reduce((sum, byte) => (sum * 31 + byte) % STAND_IN_RANGE, 0);

export function markStandIn(root: string, path: string): void {
  utimesSync(join(root, path), standInTime(path), standInTime(path));
}

export const isStandIn = (path: string, stats: Stats): boolean =>
  stats.mtimeMs < 2000 * STAND_IN_RANGE && stats.mtimeMs === standInTime(path) * 1000 && isDefinition(path);
