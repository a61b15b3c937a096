import { median } from "../kit/index.mjs";

/** The figures of a contender. Less is better, unless `more`. One that is `exact` is the same in every run. */
export const columnsOf = ({ shortTurn, longTurn, sessions }) => [
  { key: "tokens", title: "Prompt overhead", unit: "tokens", exact: true },
  { key: "shortTurn", title: `CPU per step, ${shortTurn} steps`, unit: "ms" },
  { key: "longTurn", title: `CPU per step, ${longTurn} steps`, unit: "ms" },
  { key: "workflowStep", title: "CPU per step of a workflow", unit: "ms" },
  { key: "workflowRead", title: "CPU per read step of a workflow", unit: "ms" },
  { key: "diskKb", title: `Disk, ${shortTurn} steps`, unit: "kB" },
  { key: "deltas", title: "Text deltas", unit: "per CPU-second", more: true },
  { key: "crowdCpu", title: `${sessions} sessions, CPU`, unit: "s" },
  { key: "crowdMb", title: `${sessions} sessions, peak memory`, unit: "MB" },
  { key: "startMs", title: "Cold start", unit: "ms" },
  { key: "installedMb", title: "Installed size", unit: "MB", exact: true },
];

/** A row's figure and its spread, if it has one. Each sample comes from a process of its own. */
export function figureOf(row, key) {
  const samples = row?.samples[key];
  if (!samples) return undefined;
  return { value: median(samples), least: Math.min(...samples), most: Math.max(...samples), count: samples.length };
}

/** The row with the best figure in `column`, if any has one. */
export const bestOf = (rows, { key, more }) =>
  rows
    .filter(({ samples }) => key in samples)
    .sort((a, b) => (figureOf(a, key).value - figureOf(b, key).value) * (more ? -1 : 1))
    .at(0);

/** `[title, rows]` for each group that has a figure. */
export const groupsOf = (rows, columns) =>
  [...Map.groupBy(rows, ({ group }) => group)].filter(([, own]) => columns.some((column) => bestOf(own, column)));
