import { figure, markdownTable } from "../kit/report.mjs";
import { bestOf, columnsOf, figureOf, groupsOf } from "./columns.mjs";
import { versionOf } from "./installed.mjs";
import { isBelay, isPeer } from "./lineup.mjs";

/** Such as "1.4–1.9, n=3". */
export const spreadOf = ({ least, most, count }) =>
  count === 1 ? "n=1" : `${figure(least)}–${figure(most)}, n=${count}`;

function groupTable([title, rows], sizes) {
  const columns = columnsOf(sizes).filter((column) => bestOf(rows, column));
  const rivals = rows.filter((row) => isBelay(row) || isPeer(row));
  function cell(row, column) {
    const own = figureOf(row, column.key);
    if (!own) return "";
    const isBest = rivals.includes(row) && own.value === figureOf(bestOf(rivals, column), column.key).value;
    const value = isBest ? `**${figure(own.value)}**` : figure(own.value);
    return column.exact ? value : `${value} (${spreadOf(own)})`;
  }
  const lines = rows.map((row) => [row.name, ...columns.map((column) => cell(row, column))]);
  return markdownTable([title, ...columns.map(({ title, unit }) => `${title} (${unit})`)], lines);
}

const rounded = (ratio) => Number(ratio.toPrecision(2));

function verdictLine({ column, rival, ratio, spread, limit, lost, met }) {
  const range = spread.least !== spread.most && `${rounded(spread.least)}–${rounded(spread.most)}`;
  const target = limit && `target ${column.more ? "≥" : "≤"} ${limit}: ${met ? "met" : "**missed**"}`;
  const notes = [range, target, lost && "**Belay loses**"].filter(Boolean).join("; ");
  return `- ${column.title}: ${rounded(ratio)} × ${rival.name}${notes && ` (${notes})`}`;
}

/** The run's figures as Markdown. */
export function reportOf({ rows, targets, sizes, machine, failures }) {
  const packages = new Set(rows.filter(isPeer).map(({ packages }) => packages[0]));
  const versions = [...packages].map((name) => `\`${name}\` ${versionOf(name)}`).join(", ");
  const tables = groupsOf(rows, columnsOf(sizes)).map((group) => groupTable(group, sizes));
  const verdicts = [...Map.groupBy(targets, ({ title }) => title)].map(
    ([title, own]) => `${title}:\n\n${own.map(verdictLine).join("\n")}`,
  );
  const failed = failures.length ? [`These failed, and were not tried again: ${failures.join("; ")}.`] : [];
  return [`${machine}.${versions && `\nPeers: ${versions}.`}`, ...tables, ...failed, ...verdicts].join("\n\n");
}

const HEADLINE_ROWS = {
  "belay-harness-sqlite": "Belay",
  "deepagents-harness-sqlite": "deepagents",
  "mastra-harness-sqlite": "Mastra",
  "belay-served": "Belay, served",
  eve: "eve, served",
};
const HEADLINE_COLUMNS = ["tokens", "shortTurn", "workflowStep", "diskKb", "crowdMb", "startMs", "installedMb"];

/** The table that the README shows. */
export function headlinesOf(rows, sizes) {
  const shown = rows.filter(({ id }) => id in HEADLINE_ROWS);
  function cell(row, { key, unit }) {
    const own = figureOf(row, key);
    if (!own) return "";
    const [least, most] = [figure(own.least), figure(own.most)];
    return `${figure(own.value)} ${unit}${least === most ? "" : ` (${least}–${most})`}`;
  }
  const lines = columnsOf(sizes)
    .filter(({ key }) => HEADLINE_COLUMNS.includes(key))
    .map((column) => [column.title, ...shown.map((row) => cell(row, column))]);
  return markdownTable(["Default harness, on SQLite", ...shown.map(({ id }) => HEADLINE_ROWS[id])], lines);
}
