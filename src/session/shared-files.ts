import type { SharedFile } from "../core/event.ts";
import { activeTurn, type Control } from "./control.ts";
import type { Fact } from "./facts.ts";

/** The facts that hand these files to the user, less those that `known` has. A call that runs again adds none. */
export function fileFacts(files: readonly SharedFile[], known: readonly SharedFile[] = []): Fact[] {
  const isKnown = (file: SharedFile) => known.some(({ path, size }) => path === file.path && size === file.size);
  return files.filter((file) => !isKnown(file)).map((file) => ({ type: "file", file }));
}

/** A background child may hand over a file between turns. The turn that reports its result then lists it. */
export function foldFile(control: Control, file: SharedFile): void {
  const holder = activeTurn(control) ?? control;
  holder.files = [...(holder.files ?? []).filter(({ path }) => path !== file.path), file];
}
