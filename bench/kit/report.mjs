import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";

export const PAGE = new URL("../../docs/benchmarks.md", import.meta.url);

export function describeMachine() {
  const cores = `${availableParallelism()} × ${cpus()[0]?.model ?? "unknown CPU"}`;
  return `Node ${process.versions.node}, ${process.platform}, ${cores}, load ${loadavg()[0].toFixed(1)} at the start`;
}

export const figure = (value) =>
  Math.abs(value) >= 100 ? Math.round(value).toLocaleString("en") : String(Number(value?.toPrecision(3)));

export const markdownTable = (header, lines) =>
  [header, header.map(() => "---"), ...lines]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n");

/** Replaces what the page has between `<!-- name -->` and `<!-- /name -->`. */
export function writeSection(name, text) {
  const page = readFileSync(PAGE, "utf8");
  const [opening, closing] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
  const [from, to] = [page.indexOf(opening), page.indexOf(closing)];
  if (from < 0 || to < from) throw new Error(`docs/benchmarks.md needs the lines ${opening} and ${closing}.`);
  writeFileSync(PAGE, `${page.slice(0, from)}${opening}\n${text}\n\n${page.slice(to)}`);
}
