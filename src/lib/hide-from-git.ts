import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";

/** If `path` is in a `.belay` folder, gives that folder a `.gitignore`, so that git neither adds nor cleans it. */
export function hideFromGit(path: string): void {
  const steps = resolve(path).split(sep);
  const home = steps.lastIndexOf(".belay", -2);
  if (home < 0) return;
  const folder = steps.slice(0, home + 1).join(sep);
  const file = join(folder, ".gitignore");
  if (existsSync(file)) return;
  try {
    mkdirSync(folder, { recursive: true });
    // With "wx", a link of this name is not followed.
    writeFileSync(file, "# Belay's sessions and workspaces\n*\n", { flag: "wx" });
  } catch {
    // A read-only folder may still be usable. If it is not, the store or the workspace says why.
  }
}
