import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** The `PATH` inside a sandbox. */
export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** The full path of a program, given by its path or found on the host's `PATH`. */
export function findProgram(name: string): string | undefined {
  const folders = name.includes("/") ? ["."] : (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).find(existsSync);
}
