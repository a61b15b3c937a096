import { bestOf, columnsOf, figureOf } from "./columns.mjs";
import { isPeer } from "./lineup.mjs";

/** Belay's figure over the best rival's. A column without a limit is only reported. */
const MATCHES = [
  {
    title: "Engine on SQLite, against the best library in memory",
    ours: "belay-sqlite",
    against: (row) => isPeer(row) && !row.harness && !row.served,
    limits: { shortTurn: 0.5, longTurn: 0.5, deltas: 1, crowdMb: 1, startMs: 1 },
  },
  {
    title: "Harness on SQLite, against the best harness on SQLite",
    ours: "belay-harness-sqlite",
    against: (row) => isPeer(row) && row.harness && row.durable,
    limits: { shortTurn: 0.2, longTurn: 0.2, diskKb: 1, deltas: 1, crowdMb: 1, startMs: 1 },
  },
  {
    title: "Served, against eve",
    ours: "belay-served",
    against: ({ id }) => id === "eve",
    limits: { shortTurn: 0.07, workflowStep: 0.1, workflowRead: 0.1 },
  },
  {
    title: "Served, against the same harness as a library",
    ours: "belay-served",
    against: ({ id }) => id === "belay-harness-sqlite",
    limits: { shortTurn: 1.4 },
    onlyLimits: true,
  },
];

const over = (own, theirs) => (own === theirs ? 1 : own / theirs);

export function targetsOf(rows, sizes) {
  return MATCHES.flatMap(({ title, ours, against, limits, onlyLimits }) =>
    columnsOf(sizes).flatMap((column) => {
      const belay = rows.find(({ id }) => id === ours);
      const rival = bestOf(rows.filter(against), column);
      const [own, theirs] = [figureOf(belay, column.key), figureOf(rival, column.key)];
      const limit = limits[column.key];
      if (!own || !theirs || (onlyLimits && !limit)) return [];
      const ratio = over(own.value, theirs.value);
      // The widest that any two samples give.
      const spread = { least: over(own.least, theirs.most), most: over(own.most, theirs.least) };
      const within = (bound) => (column.more ? ratio >= bound : ratio <= bound);
      const lost = isPeer(rival) && !within(1);
      return { title, column, rival, ratio, spread, limit, lost, met: limit && within(limit) };
    }),
  );
}
