import type { Logger } from "../core/logger.ts";
import type { CorrectionCount } from "../core/model.ts";
import type { Services } from "../engine/run.ts";

/** A function can name any number of models, and a count is kept for as long as the agent runs. */
const MAX_COUNTS = 1000;

/** Logs and counts corrections. The first of each model and kind is a warning, and later ones are `info`. */
export function createCorrectionLog(logger: Logger): Pick<Services, "reportCorrection" | "correctionCounts"> {
  const counts = new Map<string, CorrectionCount>();

  function countOf(model: string, kind: string): CorrectionCount {
    const key = `${kind} ${model}`;
    if (!counts.has(key)) {
      if (counts.size >= MAX_COUNTS && key !== "other other") return countOf("other", "other");
      counts.set(key, { model, kind, count: 0 });
    }
    return counts.get(key)!;
  }

  return {
    reportCorrection({ model, kind, message }) {
      const entry = countOf(model, kind);
      entry.count++;
      logger[entry.count === 1 ? "warn" : "info"]({ model, correction: kind }, message);
    },
    correctionCounts: () => [...counts.values()].map((entry) => ({ ...entry })),
  };
}
