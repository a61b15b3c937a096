import { figure, markdownTable } from "../kit/report.mjs";
import { bestOf, columnsOf, GROUPS } from "./columns.mjs";
import { versionOf } from "./installed.mjs";
import { isBelay, isPeer } from "./lineup.mjs";

function figuresTable(rows, sizes) {
  const columns = columnsOf(sizes).filter((column) => bestOf(rows, column));
  const lines = GROUPS.flatMap(({ title, harness }) => {
    const group = rows.filter((row) => row.harness === harness);
    const rivals = group.filter((row) => isBelay(row) || isPeer(row));
    function cell(row, column) {
      const value = row.figures[column.key];
      if (value === undefined) return "";
      const best = rivals.includes(row) && value === bestOf(rivals, column).figures[column.key];
      return best ? `**${figure(value)}**` : figure(value);
    }
    const own = group.map((row) => [row.name, ...columns.map((column) => cell(row, column))]);
    return own.length ? [[`*${title}*`, ...columns.map(() => "")], ...own] : [];
  });
  return markdownTable(["", ...columns.map(({ title, unit }) => `${title} (${unit})`)], lines);
}

function verdictLine({ column, peer, ratio, limit, lost, met }) {
  const target = limit && `target ${column.more ? "≥" : "≤"} ${limit}: ${met ? "met" : "**missed**"}`;
  const notes = [target, lost && "**Belay loses**"].filter(Boolean).join("; ");
  return `- ${column.title}: ${Number(ratio.toPrecision(2))} × ${peer.name}${notes && ` (${notes})`}`;
}

/** The run as Markdown. */
export function reportOf({ rows, targets, sizes, machine }) {
  const packages = new Set(rows.filter(isPeer).map(({ packages }) => packages[0]));
  const versions = [...packages].map((name) => `\`${name}\` ${versionOf(name)}`).join(", ");
  const verdicts = [...Map.groupBy(targets, ({ title }) => title)].map(
    ([title, own]) => `${title}:\n\n${own.map(verdictLine).join("\n")}`,
  );
  return [`${machine}.${versions && `\nPeers: ${versions}.`}`, figuresTable(rows, sizes), ...verdicts].join("\n\n");
}
