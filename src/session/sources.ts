import type { Source } from "../core/event.ts";
import type { Change } from "./change.ts";
import type { Control } from "./control.ts";

/** A turn's sources are in its checkpoints, so their number is bounded. */
const MAX_SOURCES = 200;

const keyOf = ({ path, page }: Source) => `${page} ${path}`;

/** Adds to the current turn's sources those that it lacks. */
export function citeSources({ turn }: Control, cited: readonly Source[]): Change {
  const known = new Set(turn?.sources?.map(keyOf));
  const unique = new Map(cited.map(({ path, page }) => [keyOf({ path, page }), { path, ...(page && { page }) }]));
  const sources = [...unique.values()].filter((each) => !known.has(keyOf(each))).slice(0, MAX_SOURCES - known.size);
  return sources.length ? { facts: [{ type: "sources", sources }] } : {};
}
