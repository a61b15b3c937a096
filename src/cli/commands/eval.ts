import type { ModelSpec } from "../../core/model.ts";
import { addUsage, noUsage } from "../../core/usage.ts";
import { type Case, type CasesFile, casesOf, MAX_REPEATS } from "../../eval/cases.ts";
import {
  type Capability,
  capabilitiesInUse,
  type EvalPlan,
  evaluate,
  outcomeOf,
  runCount,
} from "../../eval/evaluate.ts";
import { anything } from "../../lib/check.ts";
import { parts } from "../../react.ts";
import { type Invocation, unknownNameMessage } from "../arguments.ts";
import { type Config, loadConfig } from "../config/load.ts";
import { readCasesFile } from "../eval/cases-file.ts";
import { casesFromFeedback } from "../eval/from-feedback.ts";
import { createProgress, type Progress } from "../eval/progress.ts";
import { percent, reportText } from "../eval/report.ts";
import { EXIT, note, print, UsageError } from "../output.ts";
import { waitForStopSignal } from "../signals.ts";
import { count, usageText } from "../tables.ts";
import { plainLogger, withRedactedErrors } from "../with-agent.ts";

const EXITS = { passed: EXIT.done, failed: EXIT.failed, inconclusive: 3 };

const commaList = (text = "") => [...new Set(text.split(/[,，]/).map((each) => each.trim()))].filter(Boolean);

function integerFlag({ values }: Invocation, flag: string, most: number): number | undefined {
  const value = values[flag] === undefined ? undefined : Number(values[flag]);
  if (value === undefined || (Number.isInteger(value) && value >= 1 && value <= most)) return value;
  throw new UsageError(`--${flag} must be a whole number from 1 to ${most}.`);
}

function thresholdOf(text = "1"): number {
  const [, digits, inPercent] = /^(\d*\.?\d+)(%?)$/.exec(text) ?? [];
  const share = Number(digits) / (inPercent ? 100 : 1);
  if (share <= 1) return share;
  throw new UsageError("--threshold is a share from 0 to 1, or a percentage: 0.8 or 80%.");
}

function chosenCases(all: Case[], wanted: string[]): Case[] {
  const labels = ({ name, tags }: Case) => [name, ...tags];
  const known = all.flatMap(labels);
  for (const label of wanted)
    if (!known.includes(label)) throw new UsageError(unknownNameMessage("case or tag", label, known));
  return wanted.length ? all.filter((each) => labels(each).some((label) => wanted.includes(label))) : all;
}

function chosenAblations(active: Capability[], { values, switches }: Invocation): Capability[] {
  if (values.without === undefined) return switches.has("ablate") ? active : [];
  return commaList(values.without).map((name) => {
    if (active.includes(name as Capability)) return name as Capability;
    throw new UsageError(`${unknownNameMessage("active capability", name, active)} They are: ${active.join(", ")}.`);
  });
}

/** The models of the flag, else those of the cases file, else the agent's own. */
async function configure(invocation: Invocation, file: CasesFile): Promise<{ config: Config; models: ModelSpec[] }> {
  const load = (model: string | undefined) =>
    loadConfig({ ...invocation, values: { ...invocation.values, model } }, "turns");
  const named = commaList(invocation.values.model);
  if (!named.length && file.models) return { config: await load("fake:fake"), models: file.models };
  const configs: Config[] = [];
  for (const model of named.length ? named : [undefined]) configs.push(await load(model));
  const redact = (text: string) => configs.reduce((hidden, config) => config.redact(hidden), text);
  return { config: { ...configs[0]!, redact }, models: configs.map(({ agents }) => agents[0]!.model as ModelSpec) };
}

/** One model may be listed twice, with other settings. */
function labelsOf(models: ModelSpec[]): string[] {
  const ids = models.map((model) => parts.resolveModels(model)[0]!.id);
  return ids.map((id, index) => (ids.indexOf(id) === ids.lastIndexOf(id) ? id : `${id} #${index + 1}`));
}

export async function evalCases(invocation: Invocation): Promise<number> {
  const { words, values, switches } = invocation;
  if (switches.has("from-feedback")) return casesFromFeedback(invocation);
  if (values.store !== undefined)
    throw new UsageError("--store goes with --from-feedback. Each run has its own store.");
  if (words.length !== 1) throw new UsageError("Name one file of cases: belay eval cases.yaml. See belay eval --help.");
  const threshold = thresholdOf(values.threshold);
  const repeat = integerFlag(invocation, "repeat", MAX_REPEATS);
  const concurrency = integerFlag(invocation, "concurrency", 256) ?? 4;
  const file = await readCasesFile(words[0]!, values.model ? anything : parts.checkModel);
  const cases = chosenCases(casesOf(file), commaList(values.only));
  const { config, models } = await configure(invocation, file);
  for (const notice of config.notices) note(notice);

  let progress: Progress | undefined;
  const warned = new Set<string>();
  const logger = plainLogger(config, (text) => {
    if (warned.has(text)) return;
    warned.add(text);
    progress?.clear();
    note(text);
  });
  const stop = new AbortController();
  void waitForStopSignal().then((signal) => stop.abort(signal));
  const options = { ...config.agents[0]!, logger };
  const plan: EvalPlan = {
    agents: labelsOf(models).map((model, index) => ({ model, options: { ...options, model: models[index]! } })),
    cases,
    ablate: chosenAblations(capabilitiesInUse(options, cases), invocation),
    repeat: repeat ?? file.repeat ?? 1,
    concurrency,
    signal: stop.signal,
    onTrial(trial) {
      trial.reasons = trial.reasons.map(config.redact);
      progress?.add(trial);
    },
  };
  const runs = runCount(plan);
  note(`${count(runs)} ${runs === 1 ? "run" : "runs"}, up to ${concurrency} at a time.`);
  progress = createProgress(runs);
  const rows = await withRedactedErrors(config, () => evaluate(plan))
    .catch((error) => (stop.signal.aborted ? undefined : Promise.reject(error)))
    .finally(progress.clear);
  if (!rows) return EXIT[stop.signal.reason as "SIGINT" | "SIGTERM"];

  const outcome = outcomeOf(rows, threshold);
  const usage = rows.reduce((sum, row) => addUsage(sum, row.usage), noUsage);
  const verdict = {
    passed: `Passed: at or above the threshold of ${percent(threshold)}.`,
    failed: `Failed: below the threshold of ${percent(threshold)}.`,
    inconclusive: "Inconclusive: the provider failed every run of some cases.",
  }[outcome];
  if (switches.has("json")) print(JSON.stringify({ outcome, threshold, repeat: plan.repeat, usage, results: rows }));
  else print(`${reportText(rows)}\n\n${verdict} In all, ${usageText(usage)}.`);
  return EXITS[outcome];
}
