import { useEffect, useState } from "preact/hooks";
import { restoreFocus } from "./browser.ts";
import { isApiError, isOutage } from "./errors.ts";

/** How often something is loaded again while the server is away or failing. */
export const RETRY_MS = 3000;
/** The window's event for each good response of the server. */
export const SERVER_ANSWERED = "belay:answered";

export interface Loaded<T> {
  value?: T;
  error?: unknown;
  reload(): void;
}

/** Loads again whenever `inputs` change, and keeps the last value meanwhile. An outdated result is ignored. */
export function useLoad<T>(load: () => Promise<T> | undefined, inputs: unknown[]): Loaded<T> {
  const [state, setState] = useState<{ value?: T; error?: unknown }>({});
  const [round, setRound] = useState(0);
  const retries = useTick(RETRY_MS, isOutage(state.error));
  useEffect(() => {
    let isCurrent = true;
    load()?.then(
      (value) => isCurrent && setState({ value }),
      (error) => isCurrent && setState(({ value }) => ({ value, error })),
    );
    return () => {
      isCurrent = false;
    };
  }, [...inputs, round, retries]);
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
  const dismiss = () => setState({ busy: false });
  useEffect(() => {
    if (!isApiError(state.error, "unreachable")) return;
    addEventListener(SERVER_ANSWERED, dismiss);
    return () => removeEventListener(SERVER_ANSWERED, dismiss);
  }, [state.error]);

  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error });
    }
    restoreFocus();
  }
  return { ...state, run, dismiss };
}

/** Whether `value` has stayed the same for `ms`. It is false from the very render in which `value` changes. */
export function useSteady(value: string, ms: number): boolean {
  const [steady, setSteady] = useState<string>();
  useEffect(() => {
    setSteady(undefined);
    const timer = setTimeout(setSteady, ms, value);
    return () => clearTimeout(timer);
  }, [value]);
  return steady === value;
}
