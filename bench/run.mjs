// Runs the suites in bench/suites, each in a process of its own, and prints their figures.
// Usage: node bench/run.mjs [--json] [--write] [name ...]. A name also picks the suites that begin with "name-".
// The load suites run with a heap of 256 MB.
// --write puts the figures of the suites that ran into docs/benchmarks.md, in place of those there.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { describeMachine, figure, markdownTable, writeSection } from "./kit/report.mjs";

const SUITES = new URL("suites/", import.meta.url);
const args = process.argv.slice(2);
const asJson = args.includes("--json");
const wanted = args.filter((arg) => arg !== "--json" && arg !== "--write");
const known = readdirSync(SUITES)
  .filter((file) => file.endsWith(".mjs"))
  .map((file) => file.slice(0, -".mjs".length))
  .sort();

const picks = (name, suite) => suite === name || suite.startsWith(`${name}-`);
const unknown = wanted.filter((name) => !known.some((suite) => picks(name, suite)));
if (unknown.length) {
  console.error(`There is no suite called ${unknown.join(" or ")}. The suites are: ${known.join(", ")}.`);
  process.exit(2);
}

async function run(suite) {
  const child = fork(new URL("kit/suite-process.mjs", import.meta.url), [new URL(`${suite}.mjs`, SUITES).href], {
    execArgv: ["--expose-gc", ...(picks("load", suite) ? ["--max-old-space-size=256"] : [])],
    stdio: ["ignore", 2, 2, "ipc"],
    serialization: "advanced",
  });
  let rows;
  child.on("message", (message) => {
    rows = message;
  });
  await once(child, "close");
  return rows ?? [{ name: "the suite failed; see its error above", value: Number.NaN, unit: "" }];
}

const holds = ({ value, atMost = Infinity, atLeast = -Infinity }) =>
  Number.isFinite(value) && value <= atMost && value >= atLeast;

function cellsOf(row) {
  const { name, value, unit = "", atMost, atLeast, detail = "" } = row;
  const target = [atLeast !== undefined && `≥ ${atLeast}`, atMost !== undefined && `≤ ${atMost}`].filter(Boolean);
  const verdict = holds(row) ? (target.length ? "ok" : "") : "MISSED";
  return [name, `${figure(value)} ${unit}`, target.join(", "), verdict, String(detail)];
}

function print(suite, rows) {
  const cells = rows.map(cellsOf);
  const width = (column) => Math.max(...cells.map((line) => line[column].length));
  const lines = cells.map((line) => `  ${line.map((cell, column) => cell.padEnd(width(column))).join("  ")}`.trimEnd());
  console.log(`\n${suite}\n${lines.join("\n")}`);
}

function write(suites, machine) {
  const lines = Object.entries(suites).flatMap(([suite, rows]) => rows.map((row) => [suite, ...cellsOf(row)]));
  writeSection(
    "suites",
    `${machine}.\n\n${markdownTable(["Suite", "Measure", "Figure", "Target", "", "Detail"], lines)}`,
  );
}

const machine = describeMachine();
const suites = {};
if (!asJson) console.log(machine);
for (const suite of known.filter((each) => !wanted.length || wanted.some((name) => picks(name, each)))) {
  suites[suite] = await run(suite);
  if (!asJson) print(suite, suites[suite]);
}
if (args.includes("--write")) write(suites, machine);
if (asJson) console.log(JSON.stringify({ machine, suites }, null, 2));
process.exitCode = Object.values(suites).flat().every(holds) ? 0 : 1;
