import type { ReportRow } from "../../eval/evaluate.ts";
import type { Trial } from "../../eval/trial.ts";
import { count, table } from "../tables.ts";
import { oneLine } from "../terminal-text.ts";

export const percent = (share: number): string => `${Number((share * 100).toFixed(1))}%`;
const signed = (value: number | null, digits: number) => {
  if (value === null) return "-";
  const rounded = Number(value.toFixed(digits)) || 0;
  return `${rounded > 0 ? "+" : ""}${count(rounded)}`;
};

function figures({ passRate, interval, passed, failed, errors, perRun }: ReportRow): string[] {
  return [
    passRate === null ? "-" : percent(passRate),
    interval?.map(percent).join("–") ?? "-",
    `${passed}/${passed + failed}`,
    String(errors),
    perRun ? count(Math.round(perRun.tokens)) : "-",
    typeof perRun?.costUsd === "number" ? `$${perRun.costUsd.toFixed(4)}` : "-",
    perRun ? `${(perRun.ms / 1000).toFixed(1)} s` : "-",
  ];
}

/** The cases that have runs with this verdict, each with the first one's reasons. */
function reasons(rows: ReportRow[], wanted: Trial["verdict"], heading: string): string[] {
  return rows.flatMap(({ model, cases }) => {
    const lines = cases.flatMap(({ name, runs }) => {
      const found = runs.filter(({ verdict }) => verdict === wanted);
      const said = found[0]?.reasons.map((reason) => `\n    ${oneLine(reason, 500)}`).join("");
      return found.length ? [`\n  ${oneLine(name, 80)} (${found.length} of ${runs.length})${said}`] : [];
    });
    return lines.length ? [`${heading} ${model}:${lines.join("")}`] : [];
  });
}

function ablationTable(rows: ReportRow[]): string[] {
  const body = rows.flatMap(({ model, without, change }) => {
    if (!change) return [];
    const { passRate, tokensPerRun, worse, better, p } = change;
    const names = [...worse, ...better.map((name) => `+${name}`)].join(", ");
    const points = signed(passRate === null ? null : passRate * 100, 1);
    const moved = [String(worse.length), String(better.length), p.toFixed(3)];
    return [[model, without!, points, signed(tokensPerRun, 0), ...moved, oneLine(names, 60)]];
  });
  const heading = ["MODEL", "WITHOUT", "POINTS", "TOKENS/RUN", "WORSE", "BETTER", "P", "CASES"];
  return body.length ? [`What changes without each:\n${table([heading, ...body], [2, 3, 4, 5, 6])}`] : [];
}

export function reportText(rows: ReportRow[]): string {
  const whole = rows.filter(({ without }) => !without);
  const ablated = whole.length < rows.length;
  const heading = ["PASS", "95% INTERVAL", "RUNS", "ERRORS", "TOKENS/RUN", "COST/RUN", "TIME/RUN"];
  const labels = ablated ? ["MODEL", "WITHOUT"] : ["MODEL"];
  const body = rows.map((row) => [row.model, ...(ablated ? [row.without ?? "-"] : []), ...figures(row)]);
  const numeric = heading.map((_, column) => column + labels.length);
  return [
    ...reasons(whole, "fail", "Failed on"),
    ...reasons(whole, "error", "Not counted, because the provider failed, on"),
    table([[...labels, ...heading], ...body], numeric),
    ...ablationTable(rows),
  ].join("\n\n");
}
