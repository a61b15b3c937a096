import { bestOf, columnsOf } from "./columns.mjs";
import { isPeer } from "./lineup.mjs";

/** Belay's figure over the best peer's. A column without a limit is only reported. */
const MATCHES = [
  {
    title: "Engine on SQLite, against the best library in memory",
    ours: "belay-sqlite",
    against: ({ harness }) => !harness,
    limits: { shortTurn: 0.5, longTurn: 0.5, deltas: 1, crowdMb: 1, startMs: 1 },
  },
  {
    title: "Harness on SQLite, against the best harness on SQLite",
    ours: "belay-harness-sqlite",
    against: ({ harness, durable }) => harness && durable,
    limits: { shortTurn: 0.2, longTurn: 0.2, diskKb: 1, deltas: 1, crowdMb: 1, startMs: 1 },
  },
];

export function targetsOf(rows, sizes) {
  return MATCHES.flatMap(({ title, ours, against, limits }) =>
    columnsOf(sizes).flatMap((column) => {
      const own = rows.find(({ id }) => id === ours)?.figures[column.key];
      const peer = bestOf(rows.filter(isPeer).filter(against), column);
      if (own === undefined || !peer) return [];
      const theirs = peer.figures[column.key];
      const ratio = own === theirs ? 1 : own / theirs;
      const limit = limits[column.key];
      const within = (bound) => (column.more ? ratio >= bound : ratio <= bound);
      return { title, column, peer, ratio, limit, lost: !within(1), met: limit && within(limit) };
    }),
  );
}
