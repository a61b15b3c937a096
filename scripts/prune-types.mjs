import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";

const RELATIVE_IMPORT = /(?:from |import\(? ?)"(\.[^"]*)\.[jt]s"/g;

/** Deletes the declarations in `folder` that `entries` do not lead to. Some name packages that are not installed. */
export function pruneTypes(folder, entries) {
  const used = new Set(entries.map((entry) => resolve(entry)));
  for (const file of used) {
    for (const [, path] of readFileSync(file, "utf8").matchAll(RELATIVE_IMPORT)) {
      used.add(resolve(dirname(file), `${path}.d.ts`));
    }
  }
  for (const name of readdirSync(folder, { recursive: true })) {
    if (name.endsWith(".d.ts") && !used.has(resolve(folder, name))) rmSync(resolve(folder, name));
  }
}
