import { addUsage, noUsage, type Usage } from "../core/usage.ts";
import { mean, signTest, wilson } from "./statistics.ts";
import type { Trial } from "./trial.ts";

export interface CaseResult {
  name: string;
  /** The share of runs that passed, not counting provider errors. `null` if every run was such an error. */
  passRate: number | null;
  runs: Trial[];
}

export interface Summary {
  passed: number;
  failed: number;
  errors: number;
  /** The mean of the cases' own rates. */
  passRate: number | null;
  /**
   * The 95% interval. Its sample size is the number of cases, not runs, because repeats of one case pass and fail
   * together.
   */
  interval: [number, number] | null;
  /** The total of all runs. */
  usage: Usage;
  /** Means of the runs that the provider did not fail. */
  perRun: { tokens: number; costUsd: number | null; ms: number } | null;
  cases: CaseResult[];
}

/** What turning a capability off changed, case by case, where both sides have a verdict. */
export interface Change {
  passRate: number | null;
  tokensPerRun: number | null;
  worse: string[];
  better: string[];
  /** The p-value of the sign test on `worse` and `better`. */
  p: number;
}

const withoutErrors = (runs: Trial[]) => runs.filter(({ verdict }) => verdict !== "error");
const meanTokens = (runs: Trial[]) => mean(runs.map(({ usage }) => usage.inputTokens + usage.outputTokens));

export function summarize(results: Omit<CaseResult, "passRate">[]): Summary {
  const cases = results.map(({ name, runs }) => {
    const scores = withoutErrors(runs).map(({ verdict }) => Number(verdict === "pass"));
    return { name, passRate: scores.length ? mean(scores) : null, runs };
  });
  const all = cases.flatMap(({ runs }) => runs);
  const counted = withoutErrors(all);
  const rates = cases.flatMap(({ passRate }) => passRate ?? []);
  const count = (wanted: Trial["verdict"]) => all.filter(({ verdict }) => verdict === wanted).length;
  const usage = all.reduce((sum, run) => addUsage(sum, run.usage), noUsage);
  const perRun = {
    tokens: meanTokens(counted),
    costUsd: usage.costUsd === undefined ? null : mean(counted.map((run) => run.usage.costUsd ?? 0)),
    ms: mean(counted.map(({ ms }) => ms)),
  };
  return {
    passed: count("pass"),
    failed: count("fail"),
    errors: count("error"),
    passRate: rates.length ? mean(rates) : null,
    interval: rates.length ? wilson(mean(rates), rates.length) : null,
    usage,
    perRun: counted.length ? perRun : null,
    cases,
  };
}

export function compareSummaries(baseline: Summary, ablated: Summary): Change {
  const pairs = baseline.cases.flatMap((before, index) => {
    const after = ablated.cases[index]!;
    if (before.passRate === null || after.passRate === null) return [];
    const tokens = meanTokens(withoutErrors(after.runs)) - meanTokens(withoutErrors(before.runs));
    return [{ name: before.name, gain: after.passRate - before.passRate, tokens }];
  });
  const moved = (sign: number) => pairs.filter(({ gain }) => Math.sign(gain) === sign).map(({ name }) => name);
  const worse = moved(-1);
  const better = moved(1);
  return {
    passRate: pairs.length ? mean(pairs.map(({ gain }) => gain)) : null,
    tokensPerRun: pairs.length ? mean(pairs.map(({ tokens }) => tokens)) : null,
    worse,
    better,
    p: signTest(worse.length, better.length),
  };
}
