/** Bounds how many turns run at once. */
export interface Slots {
  free(): number;
  tryTake(): boolean;
  /** For a session that already holds its lease, and so goes before those that do not. */
  take(): Promise<void>;
  give(): void;
}

export function createSlots(size: number, onFree: () => void): Slots {
  const waiting: (() => void)[] = [];
  let free = size;
  function tryTake(): boolean {
    if (free === 0) return false;
    free--;
    return true;
  }
  return {
    free: () => free,
    tryTake,
    take: () => (tryTake() ? Promise.resolve() : new Promise((resolve) => waiting.push(resolve))),
    give() {
      const next = waiting.shift();
      if (next) return next();
      free++;
      onFree();
    },
  };
}
