/** One session's use of a slot. It has at most one. */
export interface SlotHandle {
  /** Takes a slot if one is free for its user. Returns whether it has one now. */
  tryTake(): boolean;
  /** Waits for a slot. A session that holds its lease gets one before its user's sessions that do not. */
  take(options?: { leased: boolean }): Promise<void>;
  /** Gives up its slot, or its place in the queue for one. */
  release(): void;
  /** Gives up its slot if another user is waiting and could use it. */
  yieldToOtherUsers(): void;
}

/** Bounds how many turns run at once, in all and for each user. Users who wait get freed slots in rotation. */
export interface Slots {
  free(): number;
  /** The users who could not start anything now: those who wait already, and those at their limit. */
  blockedUsers(): string[];
  /** Sessions of no user have `""`. They rotate as one user, with no limit of their own. */
  createHandle(userId: string): SlotHandle;
}

type Grant = () => void;

export function createSlots(size: number, perUser: number, onFree: () => void): Slots {
  /** The next user to be served comes first. */
  const waitQueues = new Map<string, { leased: Set<Grant>; unleased: Set<Grant> }>();
  const usedByUser = new Map<string, number>();
  let free = size;

  const isAtLimit = (userId: string) => userId !== "" && (usedByUser.get(userId) ?? 0) >= perUser;

  function addUse(userId: string, count: 1 | -1): void {
    const used = (usedByUser.get(userId) ?? 0) + count;
    if (used) usedByUser.set(userId, used);
    else usedByUser.delete(userId);
    free -= count;
  }

  function nextUser(except?: string): string | undefined {
    for (const userId of waitQueues.keys()) {
      if (userId !== except && !isAtLimit(userId)) return userId;
    }
    return undefined;
  }

  function moveToBack(userId: string): void {
    const queue = waitQueues.get(userId);
    waitQueues.delete(userId);
    if (queue) waitQueues.set(userId, queue);
  }

  function grantNext(): void {
    const userId = nextUser();
    if (userId === undefined) return;
    const { leased, unleased } = waitQueues.get(userId)!;
    const [grant] = leased.size ? leased : unleased;
    grant!();
    moveToBack(userId);
  }

  function createHandle(userId: string): SlotHandle {
    let hasSlot = false;
    let waiting: { granted: Promise<void>; resolve(): void } | undefined;

    function leaveQueue(): void {
      waiting = undefined;
      const queue = waitQueues.get(userId);
      if (!queue) return;
      queue.leased.delete(grant);
      queue.unleased.delete(grant);
      if (!queue.leased.size && !queue.unleased.size) waitQueues.delete(userId);
    }

    function grant(): void {
      hasSlot = true;
      addUse(userId, 1);
      waiting?.resolve();
      leaveQueue();
    }

    function tryTake(): boolean {
      if (!hasSlot && free && !isAtLimit(userId)) grant();
      return hasSlot;
    }

    function release(): void {
      leaveQueue();
      if (!hasSlot) return;
      hasSlot = false;
      addUse(userId, -1);
      grantNext();
      onFree();
    }

    return {
      tryTake,
      release,
      take({ leased } = { leased: true }) {
        if (tryTake()) return Promise.resolve();
        if (waiting) return waiting.granted;
        let resolve!: () => void;
        const granted = new Promise<void>((done) => {
          resolve = done;
        });
        waiting = { granted, resolve };
        const queue = waitQueues.get(userId) ?? { leased: new Set(), unleased: new Set() };
        waitQueues.set(userId, queue);
        (leased ? queue.leased : queue.unleased).add(grant);
        return granted;
      },
      yieldToOtherUsers() {
        if (nextUser(userId) !== undefined) release();
      },
    };
  }

  return {
    free: () => free,
    blockedUsers: () => [...new Set([...waitQueues.keys(), ...[...usedByUser.keys()].filter(isAtLimit)])],
    createHandle,
  };
}
