import { existsSync } from "node:fs";

/** The package's folder, whether this code runs from `dist/` or from source. */
export function packageRoot(): URL {
  const fromBundle = new URL("../", import.meta.url);
  return existsSync(new URL("package.json", fromBundle)) ? fromBundle : new URL("../", fromBundle);
}
