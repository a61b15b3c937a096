import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import { isBelayAgent } from "../core/agent.ts";
import type { Stop } from "./steps.ts";
import type { Runner } from "./turn.ts";

const PREFIX = "scratch-";
const KEPT_MS = 24 * 3_600_000;
const SWEEP_EVERY_MS = 3_600_000;

/** Finds a scratch session's id, or the part after its prefix, in a text. */
export const SCRATCH_ID = /scratch-([0-9a-f]{20})/;

export const scratchId = (token = randomBytes(10).toString("hex")): string => PREFIX + token;

export const isScratch = (sessionId: string): boolean => SCRATCH_ID.exec(sessionId)?.[0] === sessionId;

/** Sessions that serve one stateless request. One outlives it only while it waits for an answer. */
export interface Scratch {
  /** Deletes the session, unless it should stay or its turn has gone on elsewhere. */
  settle(runner: Runner, sessionId: string, stop: Stop, stay: boolean): Promise<void>;
}

export function createScratch(now: () => number = Date.now): Scratch {
  const swept = new LRUCache<string, number>({ maxSize: 10_000, sizeCalculation: () => 1 });

  /** Deletes what a crash or an answer that never came has left behind. */
  async function sweep({ agent, userId }: Runner): Promise<void> {
    const key = JSON.stringify([agent.name, userId ?? null]);
    if (!isBelayAgent(agent) || now() - (swept.get(key) ?? -Infinity) < SWEEP_EVERY_MS) return;
    swept.set(key, now());
    for (const { sessionId, state } of await agent.sessions({ userId, before: now() - KEPT_MS, limit: 1000 })) {
      if (isScratch(sessionId) && state !== "running") await agent.session({ userId, sessionId }).delete();
    }
  }

  return {
    async settle(runner, sessionId, stop, stay) {
      if (stop.type === "failure" && stop.refusal.code === "closed") return;
      if (!stay) await runner.session(sessionId)?.delete();
      sweep(runner).catch((error) => runner.logger?.warn({ err: error }, "Old scratch sessions were not deleted"));
    },
  };
}
