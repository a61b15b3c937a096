import { useEffect, useState } from "preact/hooks";

export interface Loaded<T> {
  value?: T;
  error?: unknown;
  reload(): void;
}

/** Loads again whenever `inputs` change, and keeps the last value meanwhile. An outdated result is ignored. */
export function useLoad<T>(load: () => Promise<T> | undefined, inputs: unknown[]): Loaded<T> {
  const [state, setState] = useState<{ value?: T; error?: unknown }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let isCurrent = true;
    load()?.then(
      (value) => isCurrent && setState({ value }),
      (error) => isCurrent && setState(({ value }) => ({ value, error })),
    );
    return () => {
      isCurrent = false;
    };
  }, [...inputs, round]);
  return { ...state, reload: () => setRound((last) => last + 1) };
}

/** A counter that goes up every `ms` while `on` is true and the page is visible. */
export function useTick(ms: number, on = true): number {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    if (!on) return;
    const increment = () => {
      if (!document.hidden) setTick((last) => last + 1);
    };
    const timer = setInterval(increment, ms);
    document.addEventListener("visibilitychange", increment);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", increment);
    };
  }, [ms, on]);
  return tick;
}

/** Runs a user's action, and keeps whether it is running and its error, for display. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error });
    }
  }
  return { ...state, run, dismiss: () => setState({ busy: false }) };
}
