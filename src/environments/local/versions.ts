import type { Stats } from "node:fs";

export const versionOf = (stats: Stats): string => `${stats.ino}-${stats.size}-${stats.mtimeMs}-${stats.ctimeMs}`;

/** The disk's clock moves in ticks, so two writes could share a time. This gives each of ours its own, in seconds. */
export const uniqueTime = (ms = Date.now()): number => (ms + Math.random()) / 1000;
