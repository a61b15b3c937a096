import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Step } from "../session/view.ts";
import { compact, count, cssPercent, dollars } from "../ui/format.ts";
import { t } from "../ui/language.ts";

const KINDS = ["cached", "fresh", "output"] as const;

function partsOf({ usage }: Step) {
  const { inputTokens, cachedTokens, outputTokens, costUsd } = usage!;
  return {
    cached: cachedTokens,
    fresh: inputTokens - cachedTokens,
    output: outputTokens,
    all: inputTokens + outputTokens,
    costUsd,
  };
}

/** Tokens are above the axis and cost is below it. The legend shows the figures of the step under the pointer. */
export function StepChart({ steps, onOpen }: { steps: Step[]; onOpen(step: Step): void }) {
  const [pointed, setPointed] = useState<number>();
  const plot = useRef<HTMLDivElement>(null);
  const parts = steps.map(partsOf);
  const mostTokens = parts.reduce((most, { all }) => Math.max(most, all), 0);
  const mostCost = parts.reduce((most, { costUsd = 0 }) => Math.max(most, costUsd), 0);
  const index = pointed ?? steps.length - 1;
  const shown = parts[index] ?? parts.at(-1)!;
  useLayoutEffect(() => {
    plot.current!.scrollLeft = plot.current!.scrollWidth;
  }, [steps.at(-1)?.seq]);

  function onKeyDown({ key, currentTarget }: KeyboardEvent) {
    const { previousElementSibling: before, nextElementSibling: after } = currentTarget as Element;
    ((key === "ArrowLeft" ? before : key === "ArrowRight" ? after : null) as HTMLElement | null)?.focus();
  }

  return (
    <>
      {mostTokens === 0 && <p class="hint">{t("noUsage")}</p>}
      <div class="chart">
        <div class="plot" ref={plot}>
          {steps.map((step, n) => (
            <button
              key={step.seq}
              type="button"
              class={n === index ? "step current" : "step"}
              tabIndex={n === index ? 0 : -1}
              aria-label={`${t("step", n + 1)}: ${t("tokenCount", count(parts[n]!.all))}`}
              title={t("request")}
              onPointerEnter={() => setPointed(n)}
              onPointerLeave={() => setPointed(undefined)}
              onFocus={() => setPointed(n)}
              onKeyDown={onKeyDown}
              onClick={() => onOpen(step)}
            >
              <span class="above">
                {KINDS.map((kind) => (
                  <i key={kind} class={kind} style={{ height: cssPercent(parts[n]![kind], mostTokens) }} />
                ))}
              </span>
              {mostCost > 0 && (
                <span class="below">
                  <i class="cost" style={{ height: cssPercent(parts[n]!.costUsd ?? 0, mostCost) }} />
                </span>
              )}
            </button>
          ))}
        </div>
        <div class="axis" aria-hidden="true">
          <span>{compact(mostTokens)}</span>
          {mostCost > 0 && <span>{dollars(mostCost)}</span>}
        </div>
      </div>
      <dl class="readout" title={t("step", index + 1)}>
        {[...KINDS, ...(mostCost > 0 ? (["cost"] as const) : [])].map((kind) => (
          <div key={kind}>
            <dt>
              <i class={`swatch ${kind}`} />
              {t(kind)}
            </dt>
            <dd>{kind === "cost" ? dollars(shown.costUsd ?? 0) : count(shown[kind])}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}
