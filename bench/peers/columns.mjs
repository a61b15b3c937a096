/** The figures of a contender. Less is better, unless `more`. */
export const columnsOf = ({ shortTurn, longTurn, sessions }) => [
  { key: "tokens", title: "Prompt overhead", unit: "tokens" },
  { key: "shortTurn", title: `CPU per step, ${shortTurn} steps`, unit: "ms" },
  { key: "longTurn", title: `CPU per step, ${longTurn} steps`, unit: "ms" },
  { key: "diskKb", title: `Disk, ${shortTurn} steps`, unit: "kB" },
  { key: "deltas", title: "Text deltas", unit: "per CPU-second", more: true },
  { key: "crowdCpu", title: `${sessions} sessions, CPU`, unit: "s" },
  { key: "crowdMb", title: `${sessions} sessions, peak memory`, unit: "MB" },
  { key: "startMs", title: "Cold start", unit: "ms" },
  { key: "installedMb", title: "Installed size", unit: "MB" },
];

/** The row with the best figure in `column`, if any has one. */
export const bestOf = (rows, { key, more }) =>
  rows
    .filter(({ figures }) => key in figures)
    .sort((a, b) => (a.figures[key] - b.figures[key]) * (more ? -1 : 1))
    .at(0);

export const GROUPS = [
  { title: "Bare libraries", harness: false },
  { title: "Harnesses", harness: true },
];
