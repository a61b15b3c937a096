import { setMaxListeners } from "node:events";
import { activeCapabilities, type Capabilities, type HarnessOptions } from "../harness.ts";
import { linkedController } from "../lib/abort.ts";
import type { Case } from "./cases.ts";
import { type Change, compareSummaries, type Summary, summarize } from "./summary.ts";
import { runTrial, type Trial } from "./trial.ts";

export type Capability = keyof Capabilities;

export interface EvalPlan {
  /** One agent for each model, under the name that the report gives it. */
  agents: { model: string; options: HarnessOptions }[];
  cases: Case[];
  /** Each is turned off in a round of its own. */
  ablate: Capability[];
  repeat: number;
  concurrency: number;
  signal: AbortSignal;
  onTrial?(trial: Trial): void;
}

export interface ReportRow extends Summary {
  model: string;
  /** The capability that was turned off, or `null` for the full agent. */
  without: Capability | null;
  change?: Change;
}

/** The capabilities that are on in at least one case. Telemetry is left out, because it cannot affect the model. */
export function capabilitiesInUse(options: HarnessOptions, cases: Case[]): Capability[] {
  const active = cases.flatMap(({ agent }) => activeCapabilities({ ...options, ...agent }));
  return [...new Set(active)].filter((name) => name !== "telemetry");
}

export const runCount = ({ agents, cases, ablate, repeat }: EvalPlan): number =>
  agents.length * cases.length * (ablate.length + 1) * repeat;

/** Runs the plan. For each model, it returns a row for the full agent, and then one for each ablation. */
export async function evaluate(plan: EvalPlan): Promise<ReportRow[]> {
  const rounds = plan.agents.flatMap((agent) =>
    [undefined, ...plan.ablate].map((without) => ({
      ...agent,
      without,
      results: plan.cases.map(({ name }) => ({ name, runs: [] as Trial[] })),
    })),
  );
  // Rounds are interleaved, so that a provider's slow period affects all of them equally.
  function* interleavedRuns() {
    for (let repetition = 0; repetition < plan.repeat; repetition++)
      for (const index of plan.cases.keys()) for (const round of rounds) yield { round, index };
  }
  const queue = interleavedRuns();
  const { controller, unlink } = linkedController(plan.signal);
  setMaxListeners(0, controller.signal);

  async function work(): Promise<void> {
    for (const { round, index } of queue) {
      controller.signal.throwIfAborted();
      const trial = await runTrial(round.options, plan.cases[index]!, round.without, controller.signal);
      round.results[index]!.runs.push(trial);
      plan.onTrial?.(trial);
    }
  }
  await Promise.all(Array.from({ length: plan.concurrency }, () => work().catch((error) => controller.abort(error))));
  unlink();
  controller.signal.throwIfAborted();

  let baseline: Summary;
  return rounds.map(({ model, without, results }) => {
    const summary = summarize(results);
    if (without) return { model, without, change: compareSummaries(baseline, summary), ...summary };
    baseline = summary;
    return { model, without: null, ...summary };
  });
}

/**
 * Compares the full agents with the threshold, and ignores ablations. The outcome is `inconclusive` if it depends on
 * cases in which the provider failed every run.
 */
export function outcomeOf(rows: ReportRow[], threshold: number): "passed" | "failed" | "inconclusive" {
  // The margin allows for floating-point error: a mean of thirds can be slightly too small.
  const reaches = ({ cases }: ReportRow, rateIfUnknown: number) =>
    cases.reduce((sum, { passRate }) => sum + (passRate ?? rateIfUnknown), 0) / cases.length >= threshold - 1e-9;
  const baseline = rows.filter(({ without }) => !without);
  if (!baseline.every((row) => reaches(row, 1))) return "failed";
  return baseline.every((row) => row.passRate !== null && reaches(row, 0)) ? "passed" : "inconclusive";
}
