// A command that works on a copy may change a file that someone else has changed meanwhile. Both versions are kept.
import { randomUUID } from "node:crypto";
import { quoted } from "./paths.ts";

/** Where to save the command's version of `path`, and the note that tells the model. */
export function conflictCopyOf(path: string): { path: string; note: string } {
  const copy = `${path}.conflict-${randomUUID().slice(0, 8)}`;
  const note = `${quoted(path)} was changed by someone else meanwhile. This command's version is ${quoted(copy)}.`;
  return { path: copy, note };
}
