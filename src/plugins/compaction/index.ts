import {
  type Check,
  type Context,
  check,
  defineState,
  errorMessage,
  type ModelSpec,
  modelLimits,
  type Plugin,
  type PluginHost,
  type Step,
} from "../../kit.ts";
import { resolveTrigger } from "./trigger.ts";

export interface CompactionSettings {
  /** Writes the summaries. By default the agent's. */
  model?: ModelSpec;
  /** By default 75% of the model's window, and at most 200,000 if the window is from the catalogue. */
  triggerTokens?: number;
  /** The newest messages that stay word for word; fewer if they do not fit. Default 20. */
  keepMessages?: number;
  /** Drop old tool results first, and pay for a summary only if that is not enough. */
  trim?: boolean;
}

export const compactionSettings: Check = check.object({
  model: check.model,
  triggerTokens: check.integer(1),
  keepMessages: check.integer(0),
  trim: check.boolean,
});

/** After a failed compaction: the size that this turn's context must reach before the next try. */
const postponed = defineState<{ turnId: string; untilTokens: number } | null>("belay:compaction.postponed", null);

/**
 * Replaces the older part of a long context with a summary. The transcript keeps every message.
 *
 * @example
 * const plugins = [compaction({ keepMessages: 10 })];
 */
export function compaction(settings: CompactionSettings = {}): Plugin {
  check.settings("compaction", settings, compactionSettings);
  const { model, triggerTokens, keepMessages = 20, trim = false } = settings;
  let host: PluginHost;
  let summarizerWindow: number | undefined;
  let warnedAboutTrigger = false;

  async function compact(step: Step, trigger: number, ctx: Context): Promise<void> {
    const { planCompaction } = await import("./plan.ts");
    const plan = planCompaction(step, { trigger, keepMessages, trim });
    if (!plan) return;
    const { summarize } = await import("./summary.ts");
    const summary = await summarize(plan.toSummarize, {
      maxTokens: plan.summaryTokens,
      contextWindow: summarizerWindow ?? step.contextWindow,
      generate: (request) => ctx.generate({ ...request, model }),
      onUnusable: () =>
        host.reportCorrection({
          kind: "unusable_summary",
          message: "A summary was blank, refused or cut short, so it was not used.",
          model,
        }),
    });
    if (plan.shortensInput) {
      host.logger.warn({ sessionId: ctx.sessionId }, "A message is too long for the model, which sees only its ends.");
    }
    if (postponed.get(ctx)) postponed.set(ctx, null);
    await step.compact(summary ? [summary, ...plan.kept] : plan.kept);
  }

  async function compactOrPostpone(step: Step, trigger: number, ctx: Context): Promise<void> {
    const retry = postponed.get(ctx);
    if (step.reason === "step" && retry?.turnId === ctx.turnId && step.tokens < retry.untilTokens) return;
    try {
      await compact(step, trigger, ctx);
    } catch (error) {
      if (ctx.signal.aborted || step.reason === "asked") throw error;
      host.logger.warn({ sessionId: ctx.sessionId }, `Compaction failed, so the history stays: ${errorMessage(error)}`);
      const growth = Math.max(trigger / 10, (step.contextWindow - step.tokens) / 2);
      postponed.set(ctx, { turnId: ctx.turnId, untilTokens: Math.ceil(step.tokens + growth) });
    }
  }

  return {
    name: "compaction",
    start(started) {
      host = started;
      if (model) summarizerWindow = modelLimits(host.resolveModel(model)).contextWindow;
    },
    beforeStep(step, ctx) {
      const { tokens: trigger, raised } = resolveTrigger(step, triggerTokens);
      if (raised && !warnedAboutTrigger) {
        warnedAboutTrigger = true;
        host.logger.warn(
          { fixedTokens: step.fixedTokens, triggerTokens: trigger },
          "The system prompt and tools alone are over the compaction trigger, so a higher one is used. Shorten them, or raise compaction.triggerTokens.",
        );
      }
      if (step.reason === "step" && step.tokens < trigger) return undefined;
      return compactOrPostpone(step, trigger, ctx);
    },
  };
}
