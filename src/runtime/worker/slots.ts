/** One session's use of a slot. It has at most one. */
export interface SlotHandle {
  /** Takes a slot if one is free. Returns whether it has one now. */
  tryTake(): boolean;
  /** Waits for a slot. For sessions that hold their lease: they get freed slots before sessions that do not. */
  take(): Promise<void>;
  /** Gives up its slot, or its place in the queue for one. */
  release(): void;
}

/** Bounds how many turns run at once. */
export interface Slots {
  free(): number;
  createHandle(): SlotHandle;
}

export function createSlots(size: number, onFree: () => void): Slots {
  const waitQueue = new Set<() => void>();
  let free = size;

  function releaseSlot(): void {
    const [next] = waitQueue;
    if (next) {
      next();
      return;
    }
    free++;
    onFree();
  }

  function createHandle(): SlotHandle {
    let hasSlot = false;
    let waiting: { granted: Promise<void>; resolve(): void } | undefined;

    function grant(): void {
      waitQueue.delete(grant);
      hasSlot = true;
      waiting?.resolve();
      waiting = undefined;
    }

    function tryTake(): boolean {
      if (hasSlot || !free) return hasSlot;
      free--;
      hasSlot = true;
      return true;
    }

    return {
      tryTake,
      take() {
        if (tryTake()) return Promise.resolve();
        if (waiting) return waiting.granted;
        let resolve!: () => void;
        const granted = new Promise<void>((done) => {
          resolve = done;
        });
        waiting = { granted, resolve };
        waitQueue.add(grant);
        return granted;
      },
      release() {
        waitQueue.delete(grant);
        waiting = undefined;
        if (!hasSlot) return;
        hasSlot = false;
        releaseSlot();
      },
    };
  }

  return { free: () => free, createHandle };
}
