import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import { isBelayAgent } from "../core/agent.ts";
import type { TurnStop } from "./turn-events.ts";
import type { TurnRunner } from "./turn-runner.ts";

const PREFIX = "scratch-";
const KEPT_MS = 24 * 3_600_000;
const SWEEP_EVERY_MS = 3_600_000;

/** Finds a scratch session's id, or the part after its prefix, in a text. */
export const SCRATCH_ID = /scratch-([0-9a-f]{20})/;

export const scratchId = (token = randomBytes(10).toString("hex")): string => PREFIX + token;

export const isScratch = (sessionId: string): boolean => SCRATCH_ID.exec(sessionId)?.[0] === sessionId;

/** Temporary sessions for stateless requests. One is kept after its request only while it waits for an answer. */
export interface ScratchSessions {
  /** Deletes the session, unless `keep` is set or its turn continues on another node. */
  cleanUp(runner: TurnRunner, sessionId: string, stop: TurnStop, keep: boolean): Promise<void>;
}

export function createScratchSessions(now: () => number = Date.now): ScratchSessions {
  const lastSweeps = new LRUCache<string, number>({ maxSize: 10_000, sizeCalculation: () => 1 });

  /** Deletes old scratch sessions, left by a crash or by a question that was never answered. */
  async function sweep({ agent, userId }: TurnRunner): Promise<void> {
    const key = JSON.stringify([agent.name, userId ?? null]);
    if (!isBelayAgent(agent) || now() - (lastSweeps.get(key) ?? -Infinity) < SWEEP_EVERY_MS) return;
    lastSweeps.set(key, now());
    for (const { sessionId, state } of await agent.sessions({ userId, before: now() - KEPT_MS, limit: 1000 })) {
      if (isScratch(sessionId) && state !== "running") await agent.session({ userId, sessionId }).delete();
    }
  }

  return {
    async cleanUp(runner, sessionId, stop, keep) {
      if (stop.type === "failure" && stop.error.code === "closed") return;
      if (!keep) await runner.session(sessionId)?.delete();
      sweep(runner).catch((error) => runner.logger?.warn({ err: error }, "Old scratch sessions were not deleted"));
    },
  };
}
