import { setMaxListeners } from "node:events";
import { activeCapabilities, type Capabilities, type HarnessOptions } from "../harness.ts";
import { linkedController } from "../lib/abort.ts";
import type { Case } from "./cases.ts";
import { type Change, changeOf, type Summary, summarize } from "./summary.ts";
import { runTrial, type Trial } from "./trial.ts";

export type Capability = keyof Capabilities;

export interface Plan {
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

export interface Row extends Summary {
  model: string;
  /** `null` for the whole agent. */
  without: Capability | null;
  change?: Change;
}

/** What is on in at least one case. The model never sees telemetry. */
export function ablatable(options: HarnessOptions, cases: Case[]): Capability[] {
  const active = cases.flatMap(({ agent }) => activeCapabilities({ ...options, ...agent }));
  return [...new Set(active)].filter((name) => name !== "telemetry");
}

export const runCount = ({ agents, cases, ablate, repeat }: Plan): number =>
  agents.length * cases.length * (ablate.length + 1) * repeat;

/** Each model's whole agent, followed by its ablations. */
export async function evaluate(plan: Plan): Promise<Row[]> {
  const rounds = plan.agents.flatMap((agent) =>
    [undefined, ...plan.ablate].map((without) => ({
      ...agent,
      without,
      results: plan.cases.map(({ name }) => ({ name, runs: [] as Trial[] })),
    })),
  );
  // Rounds take turns, so that a provider's slow quarter of an hour falls on all alike.
  function* order() {
    for (let again = 0; again < plan.repeat; again++)
      for (const index of plan.cases.keys()) for (const round of rounds) yield { round, index };
  }
  const queue = order();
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

  let whole: Summary;
  return rounds.map(({ model, without, results }) => {
    const summary = summarize(results);
    if (without) return { model, without, change: changeOf(whole, summary), ...summary };
    whole = summary;
    return { model, without: null, ...summary };
  });
}

/** Judges the whole agents alone. `inconclusive`: it hangs on cases of which the provider failed every run. */
export function outcomeOf(rows: Row[], threshold: number): "passed" | "failed" | "inconclusive" {
  // The margin is for rounding: the mean of several thirds may fall a hair short.
  const reaches = ({ cases }: Row, unknown: number) =>
    cases.reduce((sum, { passRate }) => sum + (passRate ?? unknown), 0) / cases.length >= threshold - 1e-9;
  const whole = rows.filter(({ without }) => !without);
  if (!whole.every((row) => reaches(row, 1))) return "failed";
  return whole.every((row) => row.passRate !== null && reaches(row, 0)) ? "passed" : "inconclusive";
}
