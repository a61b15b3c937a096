// Runs the same work through Belay, its peers and a hand-written loop. docs/benchmarks.md has the method.
import { writeFileSync } from "node:fs";
import { clock, startMock } from "../kit/index.mjs";
import { describeMachine, PAGE, writeSection } from "../kit/report.mjs";
import { chartOf } from "./chart.mjs";
import { installPeers } from "./installed.mjs";
import { FULL, MEASURES, SMALL } from "./measures.mjs";
import { moveToModernNode } from "./modern-node.mjs";
import { readOptions } from "./options.mjs";
import { takeSamples } from "./rounds.mjs";
import { headlinesOf, reportOf } from "./table.mjs";
import { targetsOf } from "./targets.mjs";
import { trialsTable } from "./trials/table.mjs";

const { small, write, rounds, minutes, measures, contenders } = readOptions(MEASURES);
moveToModernNode();
installPeers();

const machine = describeMachine();
const sizes = small ? SMALL : FULL;
const rows = contenders.map((contender) => ({ ...contender, samples: {} }));
const mock = await startMock();
const failures = await takeSamples({ measures, rows, mock, sizes, rounds, deadline: clock() + minutes * 60_000 });
mock.close();

const targets = targetsOf(rows, sizes);
const report = reportOf({ rows, targets, sizes, machine, failures });
const trials = trialsTable(rows);
console.log([report, trials].filter(Boolean).join("\n\n"));
if (write) {
  writeSection("peers", report);
  writeSection("trials", trials);
  writeFileSync(new URL("images/benchmarks.svg", PAGE), chartOf(rows, sizes));
  console.log(`\nFor the README:\n\n${headlinesOf(rows, sizes)}`);
}
process.exitCode = failures.length || targets.some(({ met }) => met === false) ? 1 : 0;
