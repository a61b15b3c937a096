// Runs the same work through Belay, its peers and a hand-written loop. docs/benchmarks.md has the method.
import { writeFileSync } from "node:fs";
import { clock, startMock } from "../kit/index.mjs";
import { describeMachine, PAGE, writeSection } from "../kit/report.mjs";
import { chartOf } from "./chart.mjs";
import { installPeers } from "./installed.mjs";
import { LINEUP } from "./lineup.mjs";
import { FULL, MEASURES, SMALL } from "./measures.mjs";
import { moveToModernNode } from "./modern-node.mjs";
import { reportOf } from "./table.mjs";
import { targetsOf } from "./targets.mjs";

const USAGE = `Usage: npm run bench:peers -- [--small] [measure ...] [contender ...]
       npm run bench:peers -- --write    the whole run, written into docs/benchmarks.md
Measures: ${Object.keys(MEASURES).join(", ")}
Contenders: ${LINEUP.map(({ id }) => id).join(", ")}`;

const args = process.argv.slice(2);
const write = args.length === 1 && args[0] === "--write";
const known = ["--small", ...Object.keys(MEASURES), ...LINEUP.map(({ id }) => id)];
const unknown = write ? [] : args.filter((arg) => !known.includes(arg));
if (unknown.length) {
  console.error(`Cannot use ${unknown.join(" or ")} here.\n${USAGE}`);
  process.exit(2);
}
const chosen = (all, nameOf) =>
  all.some((each) => args.includes(nameOf(each))) ? all.filter((each) => args.includes(nameOf(each))) : all;

moveToModernNode();
installPeers();

const machine = describeMachine();
const sizes = args.includes("--small") ? SMALL : FULL;
const rows = chosen(LINEUP, ({ id }) => id).map((contender) => ({ ...contender, figures: {} }));
const mock = await startMock();
let failed = false;
for (const [name, measure] of chosen(Object.entries(MEASURES), ([name]) => name)) {
  for (const contender of rows) {
    const started = clock();
    try {
      Object.assign(contender.figures, await measure({ contender, mock, sizes }));
      console.error(`${name}: ${contender.id}, ${((clock() - started) / 1000).toFixed(1)} s`);
    } catch (error) {
      failed = true;
      console.error(`${name}: ${contender.id} did not do the work: ${error.message}`);
    }
  }
}
mock.close();

const targets = targetsOf(rows, sizes);
const report = reportOf({ rows, targets, sizes, machine });
console.log(report);
if (write && failed) console.error("Nothing was written, since a contender failed.");
else if (write) {
  writeSection("peers", report);
  writeFileSync(new URL("images/benchmarks.svg", PAGE), chartOf(rows, sizes));
}
process.exitCode = failed || targets.some(({ met }) => met === false) ? 1 : 0;
