import { figure } from "../kit/report.mjs";
import { bestOf, columnsOf, figureOf, groupsOf } from "./columns.mjs";
import { isBelay, isPeer } from "./lineup.mjs";

/** A group shows those that it has figures for. */
const SHOWN = ["shortTurn", "workflowStep", "deltas", "crowdMb", "startMs"];
const PANELS = 4;
const [MARGIN, NAMES, PANEL, BAR, LINE, HEADER] = [16, 140, 190, 125, 22, 52];

const colourOf = (row) => (isBelay(row) ? "#0b7a75" : isPeer(row) ? "#9aa5b1" : "#d9dee3");
const text = (x, y, words, style = "") => `<text x="${x}" y="${y}"${style && ` ${style}`}>${words}</text>`;

function panel(rows, { key, title, unit, more }, x, top) {
  const longest = Math.max(...rows.map((row) => figureOf(row, key)?.most ?? 0));
  const widthOf = (value) => Math.max(1, Math.round((value / longest) * BAR));
  const bars = rows.flatMap((row, index) => {
    const y = top + HEADER + index * LINE;
    const own = figureOf(row, key);
    if (!own) return [];
    const bar = `<rect x="${x}" y="${y - 12}" width="${widthOf(own.value)}" height="15" fill="${colourOf(row)}"/>`;
    const spread = `<path d="M${x + widthOf(own.least)} ${y - 4.5}H${x + widthOf(own.most)}" stroke="#1f2933"/>`;
    return [bar, spread, text(x + widthOf(own.most) + 5, y, figure(own.value))];
  });
  const note = `${unit}; ${more ? "more" : "less"} is better`;
  return [text(x, top + 12, title, 'font-weight="600"'), text(x, top + 28, note, 'fill="#616e7c"'), ...bars];
}

/**
 * An SVG with a band of bar charts for each group. Every panel has a linear scale of its own, from zero. A bar is a
 * median, and its line runs from the least sample to the greatest.
 */
export function chartOf(rows, sizes) {
  const shown = columnsOf(sizes).filter(({ key }) => SHOWN.includes(key));
  const shapes = [];
  let top = MARGIN;
  for (const [title, group] of groupsOf(rows, shown)) {
    const columns = shown.filter((column) => bestOf(group, column));
    shapes.push(
      text(MARGIN, top + 12, title, 'font-size="14" font-weight="700"'),
      ...group.map(({ name }, index) => text(MARGIN, top + HEADER + index * LINE, name)),
      ...columns.flatMap((column, index) => panel(group, column, MARGIN + NAMES + index * PANEL, top)),
    );
    top += HEADER + group.length * LINE + 6;
  }
  const width = 2 * MARGIN + NAMES + PANELS * PANEL;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${top}" viewBox="0 0 ${width} ${top}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2933">
<title>Belay beside its peers</title>
<rect width="100%" height="100%" fill="#fff"/>
${shapes.join("\n")}
</svg>
`;
}
