import type { SessionSnapshot } from "./agent.ts";

/**
 * For a snapshot, how many user messages its whole transcript has, if that is known. The protocols use it to place a
 * client's history without reading the transcript. It is kept beside the snapshot because it is not public.
 */
export const userMessageCounts = new WeakMap<SessionSnapshot, number>();
