type Shelf = "localStorage" | "sessionStorage";

// A browser may refuse storage, or be full. The console then works, and forgets.

export function recall(name: string, shelf: Shelf = "localStorage"): string | undefined {
  try {
    return window[shelf].getItem(`belay.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function keep(name: string, value: string | undefined, shelf: Shelf = "localStorage"): void {
  try {
    if (value) window[shelf].setItem(`belay.${name}`, value);
    else window[shelf].removeItem(`belay.${name}`);
  } catch {}
}

/** The key and the unsent drafts, which the next person at this tab must not find. */
export function forgetUser(): void {
  keep("credentials", undefined);
  try {
    for (const name of Object.keys(sessionStorage)) if (name.startsWith("belay.")) sessionStorage.removeItem(name);
  } catch {}
}
