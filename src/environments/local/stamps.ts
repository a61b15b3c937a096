import type { Stats } from "node:fs";
import { isDefinition } from "../paths.ts";

export const versionOf = (stats: Stats): string => `${stats.ino}-${stats.size}-${stats.mtimeMs}-${stats.ctimeMs}`;

/** The disk's clock moves in ticks, so two writes could share a time. Ours get one of their own, in seconds. */
export const freshTime = (ms = Date.now()): number => (ms + Math.random()) / 1000;

/**
 * The time, in seconds, of a definition file that stands in a room only while a command runs there. Readers take it
 * for absent, so one left by a killed process does no harm; a write gives it a real time and makes it the room's own.
 */
export const STAND_IN_TIME = 1_234_568;

export const isStandIn = (path: string, stats: Stats): boolean =>
  stats.mtimeMs === STAND_IN_TIME * 1000 && isDefinition(path);
