type StorageArea = "localStorage" | "sessionStorage";

// A browser may refuse storage, or be full. The console then still works, but saves nothing.

export function readStored(name: string, area: StorageArea = "localStorage"): string | undefined {
  try {
    return window[area].getItem(`belay.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function writeStored(name: string, value: string | undefined, area: StorageArea = "localStorage"): void {
  try {
    if (value) window[area].setItem(`belay.${name}`, value);
    else window[area].removeItem(`belay.${name}`);
  } catch {}
}

/** Removes the key and the unsent drafts, so that the next person at this tab cannot read them. */
export function forgetUser(): void {
  writeStored("credentials", undefined);
  try {
    for (const name of Object.keys(sessionStorage)) if (name.startsWith("belay.")) sessionStorage.removeItem(name);
  } catch {}
}
