import { statSync } from "node:fs";
import { BelayError } from "../../core/errors.ts";
import { caseProblems } from "../../eval/case-problems.ts";
import type { CasesFile } from "../../eval/cases.ts";
import { type Check, pathText } from "../../lib/check.ts";
import { readConfigFile } from "../config/file.ts";
import { UsageError } from "../output.ts";

const MAX_LISTED = 100;

/** Throws one error that lists every fault with its line. */
export async function readCasesFile(path: string, checkModel: Check): Promise<CasesFile> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found || found.isDirectory()) throw new UsageError(`There is no file ${path}.`);
  const { name, tree, find } = (await readConfigFile(path, 'a list under "cases:"').catch((error: Error) => {
    throw new UsageError(error.message);
  }))!;
  const faults = caseProblems(tree, checkModel)
    .map((problem) => ({ ...problem, line: find(problem.path).line }))
    .sort((a, b) => a.line - b.line)
    .map(({ line, path: at, message }) => `\n  ${name}:${line}: ${pathText(at)} ${message}`);
  if (!faults.length) return tree as unknown as CasesFile;
  const more = faults.length > MAX_LISTED ? `\n  and ${faults.length - MAX_LISTED} more` : "";
  const count = faults.length === 1 ? "a fault" : `${faults.length} faults`;
  throw new BelayError("invalid_input", `${name} has ${count}:${faults.slice(0, MAX_LISTED).join("")}${more}`);
}
