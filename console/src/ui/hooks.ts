import { useEffect, useState } from "preact/hooks";

export interface Loaded<T> {
  value?: T;
  error?: unknown;
  reload(): void;
}

/** Loads again whenever `inputs` change, and keeps the last value meanwhile. A late answer is dropped. */
export function useLoad<T>(load: () => Promise<T> | undefined, inputs: unknown[]): Loaded<T> {
  const [state, setState] = useState<{ value?: T; error?: unknown }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let wanted = true;
    load()?.then(
      (value) => wanted && setState({ value }),
      (error) => wanted && setState(({ value }) => ({ value, error })),
    );
    return () => {
      wanted = false;
    };
  }, [...inputs, round]);
  return { ...state, reload: () => setRound((last) => last + 1) };
}

/** A number that rises every `ms` while `on` and the page is in sight. */
export function usePulse(ms: number, on = true): number {
  const [pulse, setPulse] = useState(0);
  useEffect(() => {
    if (!on) return;
    const beat = () => document.hidden || setPulse((last) => last + 1);
    const timer = setInterval(beat, ms);
    document.addEventListener("visibilitychange", beat);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", beat);
    };
  }, [ms, on]);
  return pulse;
}

/** Runs what the user asked for, and holds its failure to show. */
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
