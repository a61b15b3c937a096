import { createVersionCache, digest, type FileInfo, linesWithin } from "../../kit.ts";
import type { Place } from "./folders.ts";
import type { Sample } from "./samples.ts";

/** The paths are listed if they fit in this. */
const LIST_TOKENS = 200;
const FOLDER_TOKENS = 40;
const TITLE_TOKENS = 70;
const MAX_LISTED_PATHS = 100;
const CACHED_SAMPLES = 10_000;

/** What the prompt needs of one place's `knowledge/`. Its size does not grow with the folder. */
export interface Overview {
  count: number;
  /** Changes when any file does. */
  version: string;
  /** The first paths. */
  paths: string[];
  /** The names of the folders in it, the fullest first. */
  folders: string[];
  samples: Sample[];
}

/** Each value once, the most frequent first. */
function byFrequency(values: (string | undefined)[]): string[] {
  const counts = new Map<string, number>();
  for (const value of values) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts.keys()].sort().sort((a, b) => counts.get(b)! - counts.get(a)!);
}

/** Returns a function that sums a listing up. It reads a sampled file again only if that has changed. */
export function createOverviewReader(): (place: Place, listing: FileInfo[]) => Promise<Overview> {
  const cached = createVersionCache<Sample>(CACHED_SAMPLES);
  return async ({ id, files }, listing) => {
    const { chooseSample, readSample } = await import("./samples.ts");
    const samples = chooseSample(listing).map(({ file, isRead }) =>
      cached(`${id}\n${file.path}`, `${file.version} ${isRead}`, () => readSample(files, file, isRead)),
    );
    const paths = listing.map(({ path }) => path);
    return {
      count: listing.length,
      version: digest(listing.map(({ path, version }) => `${path} ${version}`).join("\n")),
      paths: paths.slice(0, MAX_LISTED_PATHS),
      folders: byFrequency(paths.map((path) => /\/([^/]+\/)/.exec(path)?.[1])).slice(0, MAX_LISTED_PATHS),
      samples: await Promise.all(samples),
    };
  };
}

const depthOf = (path: string) => path.split("/").length;

/** The paths of a small folder, or a few lines about a large one. */
export function describeFiles(overviews: Overview[]): string {
  const count = overviews.reduce((sum, each) => sum + each.count, 0);
  const paths = [...new Set(overviews.flatMap((each) => each.paths))].sort().sort((a, b) => depthOf(a) - depthOf(b));
  if (count <= MAX_LISTED_PATHS && linesWithin(paths, LIST_TOKENS).length === paths.length) {
    return ["Reference files that you can read when they bear on the task:", ...paths].join("\n");
  }
  const within = (names: string[], tokens: number) => linesWithin([...new Set(names.filter(Boolean))], tokens);
  const folders = within(
    overviews.flatMap((each) => each.folders),
    FOLDER_TOKENS,
  );
  const titles = within(
    overviews.flatMap(({ samples }) => samples.map(({ title }) => title)),
    TITLE_TOKENS,
  );
  // The number is rounded, so that one more file seldom changes the system prompt.
  const lines = [`knowledge/ has about ${Number(count.toPrecision(2))} reference files.`];
  if (folders.length) lines.push(`Folders: ${folders.sort().join(", ")}`);
  if (titles.length) lines.push(`Some titles: ${titles.map((title) => `"${title}"`).join(", ")}`);
  return lines.join("\n");
}

/** A query finds words only in its own language, so the model is told which to use. */
export function describeSearch(overviews: Overview[]): string {
  const languages = byFrequency(overviews.flatMap(({ samples }) => samples.map(({ language }) => language)));
  const advice = "Before you answer on their subjects, use knowledge_search.";
  if (!languages.length) return advice;
  const which = languages.length > 1 ? "each of these languages" : "that language";
  return `${advice} They are in ${languages.sort().join(" and ")}, so search in ${which}.`;
}
