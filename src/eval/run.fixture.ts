import { expect } from "vitest";
import { keptLog } from "../../test/agents.ts";
import { parts } from "../react.ts";
import { scriptedModel } from "../testing/scripted-model.ts";
import { caseProblems } from "./case-problems.ts";
import { casesOf } from "./cases.ts";
import { evaluate } from "./evaluate.ts";

/** Checks `file` and runs it on a scripted model. */
export function run(file, script, { options = {}, price, ...plan } = {}) {
  expect(caseProblems(file, parts.checkModel)).toEqual([]);
  const model = scriptedModel(script, { price });
  return evaluate({
    agents: [{ model: "scripted", options: { model, logger: keptLog(), retry: { baseDelayMs: 0 }, ...options } }],
    cases: casesOf(file),
    ablate: [],
    repeat: 1,
    concurrency: 2,
    signal: new AbortController().signal,
    ...plan,
  });
}
