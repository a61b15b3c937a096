import { LRUCache } from "lru-cache";
import type { BelayAgent, Session } from "../core/agent.ts";
import { meterOf } from "../core/meter.ts";
import { createCounters, rateLimitError } from "./limits.ts";

const MAX_SESSIONS = 50_000;

/** The unfinished turns that this server submitted to one session. Unread steering or observed input counts as one. */
interface SessionCount {
  key: string;
  agent: BelayAgent;
  user: string;
  sessionId: string;
  turns: number;
  /** Submissions that are not stored yet, so a recount cannot see them. */
  submitting: number;
  /** All submissions so far. */
  submitted: number;
  requestIds: LRUCache<string, true>;
}

interface Submission {
  agent: BelayAgent;
  session: Session;
  requestId?: string;
  /** It joins the session's current turn if there is one, as a resume does. */
  joins?: boolean;
  /** No `agent_end` will follow, as with observed input. */
  startsNoTurn?: boolean;
}

export interface TurnLimit {
  /** Runs `deliver`, which may start a turn that goes on after the request. Throws 429 if the user is at the limit. */
  submit<T>(submission: Submission, deliver: (isRepeat: boolean) => Promise<T>): Promise<T>;
  /** Counts one turn until the returned function is called. Throws 429 if the user is at the limit. */
  acquire(user: string): Promise<() => void>;
  stop(): void;
}

const keyOf = (agent: BelayAgent, user: string, sessionId: string) => JSON.stringify([agent.name, user, sessionId]);

/**
 * Limits each user's unfinished turns. The count is kept in memory, so a request costs no query: it goes up when a
 * turn is accepted, and down when one ends in this process. Turns may end on another node, so they are recounted from
 * the store before a user is refused.
 */
export function createTurnLimit(agents: BelayAgent[], limit: number): TurnLimit {
  if (limit === Infinity) return { submit: (_, deliver) => deliver(false), acquire: async () => () => {}, stop() {} };
  const byUser = createCounters();
  const bySession = new LRUCache<string, SessionCount>({
    maxSize: MAX_SESSIONS,
    sizeCalculation: () => 1,
    dispose: (count) => byUser.add(count.user, -count.turns),
  });
  const recentIds = () => new LRUCache<string, true>({ maxSize: limit, sizeCalculation: () => 1 });
  const recounts = new Map<string, Promise<void>>();

  function setTurns(count: SessionCount, turns: number): void {
    if (bySession.get(count.key) !== count) return;
    byUser.add(count.user, Math.max(0, turns) - count.turns);
    count.turns = Math.max(0, turns);
    if (!count.turns && !count.submitting) bySession.delete(count.key);
  }

  async function recountSession(count: SessionCount): Promise<void> {
    const { agent, user, sessionId, submitting, submitted } = count;
    const backlog = (await meterOf(agent)?.backlog({ userId: user || undefined, sessionId })) ?? 0;
    const mayBeUnseen = submitting + count.submitted - submitted;
    setTurns(count, Math.min(count.turns, backlog + mayBeUnseen));
  }

  async function recount(user: string): Promise<void> {
    for (const count of [...bySession.values()].filter((each) => each.user === user)) await recountSession(count);
  }

  function recountOnce(user: string): Promise<void> {
    const known = recounts.get(user);
    if (known) return known;
    const started = performance.now();
    const counting = recount(user).finally(() => {
      // Wait ten times as long as the recount took, so that repeated requests cannot keep the store busy.
      const cooldownMs = Math.floor(performance.now() - started) * 10;
      if (cooldownMs < 100) recounts.delete(user);
      else setTimeout(() => recounts.delete(user), Math.min(cooldownMs, 5000)).unref();
    });
    recounts.set(user, counting);
    return counting;
  }

  /** Calls `take` in the same tick as the check, so that requests which arrive together cannot all pass it. */
  async function checkLimitThen<T>(user: string, take: () => T): Promise<T> {
    if (byUser.of(user) >= limit) await recountOnce(user);
    if (byUser.of(user) >= limit) throw rateLimitError(`${limit} unfinished turns and unread inputs`, "queuedTurns");
    return take();
  }

  function addTurn({ agent, session: { userId: user = "", sessionId } }: Submission): SessionCount {
    const key = keyOf(agent, user, sessionId);
    const count = bySession.get(key) ?? {
      key,
      agent,
      user,
      sessionId,
      turns: 0,
      submitting: 0,
      submitted: 0,
      requestIds: recentIds(),
    };
    bySession.set(key, count);
    count.submitting++;
    count.submitted++;
    setTurns(count, count.turns + 1);
    return count;
  }

  const unsubscribes = agents.map((agent) =>
    agent.subscribe((event) => {
      const count = event.type === "agent_end" && bySession.get(keyOf(agent, event.userId ?? "", event.sessionId));
      if (count) setTurns(count, count.turns - 1);
    }),
  );

  return {
    async submit(submission, deliver) {
      const { agent, session, requestId, joins, startsNoTurn } = submission;
      const known = bySession.get(keyOf(agent, session.userId ?? "", session.sessionId));
      const isRepeat = requestId !== undefined && known?.requestIds.has(requestId) === true;
      if (known && (joins || isRepeat)) return deliver(isRepeat);
      const count = await checkLimitThen(session.userId ?? "", () => addTurn(submission));
      let accepted = false;
      try {
        const result = await deliver(false);
        accepted = true;
        if (requestId !== undefined) count.requestIds.set(requestId, true);
        return result;
      } finally {
        count.submitting--;
        setTurns(count, accepted ? count.turns : count.turns - 1);
        // An idle session has read it already. If the store fails, the next recount corrects the count.
        if (startsNoTurn && !known) await recountSession(count).catch(() => {});
      }
    },
    acquire: (user) =>
      checkLimitThen(user, () => {
        byUser.add(user, 1);
        return () => byUser.add(user, -1);
      }),
    stop() {
      for (const stop of unsubscribes) stop();
    },
  };
}
