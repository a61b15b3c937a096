/** One holder's place among the turns that may run at once. */
export interface SlotHandle {
  /** Whether it has a slot, which it takes if one is free. */
  tryTake(): boolean;
  /** For a session that already holds its lease, and so goes before those that do not. */
  take(): Promise<void>;
  /** Gives up its slot, or its place in the line for one. */
  leave(): void;
}

/** Bounds how many turns run at once. */
export interface Slots {
  free(): number;
  slot(): SlotHandle;
}

export function createSlots(size: number, onFree: () => void): Slots {
  const line = new Set<() => void>();
  let free = size;

  function give(): void {
    const [next] = line;
    if (next) next();
    else {
      free++;
      onFree();
    }
  }

  function slot(): SlotHandle {
    let seated = false;
    let waiting: { turn: Promise<void>; resolve(): void } | undefined;

    function called(): void {
      line.delete(called);
      seated = true;
      waiting?.resolve();
      waiting = undefined;
    }

    function tryTake(): boolean {
      if (seated || !free) return seated;
      free--;
      seated = true;
      return true;
    }

    return {
      tryTake,
      take() {
        if (tryTake()) return Promise.resolve();
        if (waiting) return waiting.turn;
        let resolve!: () => void;
        const turn = new Promise<void>((done) => {
          resolve = done;
        });
        waiting = { turn, resolve };
        line.add(called);
        return turn;
      },
      leave() {
        line.delete(called);
        waiting = undefined;
        if (!seated) return;
        seated = false;
        give();
      },
    };
  }

  return { free: () => free, slot };
}
