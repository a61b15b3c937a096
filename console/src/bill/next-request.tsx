import { useState } from "preact/hooks";
import type { Bill } from "../../../src/client/index.ts";
import { compact, count, cssPercent, percent } from "../ui/format.ts";
import { sourceName, t } from "../ui/language.ts";

/** As many sources as there are colours that can be told apart. The rest share grey. */
const COLOURS = 6;

export function NextRequest({ bill: { total, items, contextWindow } }: { bill: Bill }) {
  const [all, setAll] = useState(false);
  const sorted = items.toSorted((a, b) => b.tokens - a.tokens);
  const rest = sorted.slice(COLOURS);
  const folded = !all && rest.length > 1;
  const restTokens = rest.reduce((sum, { tokens }) => sum + tokens, 0);
  const colour = (index: number) => `series-${Math.min(index, COLOURS)}`;
  const stack = (whole: number) =>
    sorted.map(({ source, tokens }, index) => (
      <i
        key={source}
        class={colour(index)}
        style={{ width: cssPercent(tokens, whole) }}
        title={`${sourceName(source)}: ${count(tokens)}`}
      />
    ));
  const filled = t("window", percent(total, contextWindow));

  return (
    <>
      <div class="section-head">
        <h2>{t("nextRequest")}</h2>
        <span class="figure" title={filled}>
          <b>{count(total)}</b> {t("ofWindow", compact(contextWindow))}
        </span>
      </div>
      <div class="stack window" role="img" aria-label={filled}>
        {stack(Math.max(total, contextWindow))}
      </div>
      {/* A new session fills very little of the context window, so its part is shown again at full width. */}
      <svg class="lens" viewBox="0 0 100 10" preserveAspectRatio="none" aria-hidden="true">
        <path d={`M0 0H${Math.min(100, (100 * total) / contextWindow)}L100 10H0z`} />
      </svg>
      <div class="stack" aria-hidden="true">
        {stack(total)}
      </div>
      <ul class="sources">
        {(folded ? sorted.slice(0, COLOURS) : sorted).map(({ source, tokens }, index) => (
          <li key={source}>
            <i class={`swatch ${colour(index)}`} />
            <span class="gist">{sourceName(source)}</span>
            <b>{count(tokens)}</b>
            <span>{percent(tokens, total)}</span>
          </li>
        ))}
        {folded && (
          <li>
            <i class={`swatch ${colour(COLOURS)}`} />
            <button type="button" class="link" onClick={() => setAll(true)}>
              {t("otherSources", rest.length)}
            </button>
            <b>{count(restTokens)}</b>
            <span>{percent(restTokens, total)}</span>
          </li>
        )}
      </ul>
    </>
  );
}
