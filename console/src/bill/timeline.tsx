import { clip } from "../../../src/lib/text.ts";
import { splitAttachments } from "../chat/files.tsx";
import { originTitle } from "../chat/items.tsx";
import { timelineOf } from "../session/timeline.ts";
import type { Step, Turn } from "../session/view.ts";
import { cssPercent, duration } from "../ui/format.ts";
import { useTick } from "../ui/hooks.ts";
import { t } from "../ui/language.ts";

function nameOf({ items: [first] }: Turn): string {
  if (first?.kind !== "message") return t("turn");
  if (first.origin) return originTitle(first.origin);
  const { text, names } = splitAttachments(first.message.content);
  return clip(text || names.join(", "), 48) || t("turn");
}

interface Props {
  turns: Turn[];
  turn: Turn;
  onChoose(turnId: string): void;
  onOpen(step: Step): void;
}

export function Timeline({ turns, turn, onChoose, onOpen }: Props) {
  useTick(500, turn.status === "running");
  const { rows, ms: whole } = timelineOf(turn, Date.now());
  return (
    <>
      <div class="section-head">
        <h2>{t("timeline")}</h2>
        {turns.length > 1 && (
          <select aria-label={t("turn")} value={turn.id} onChange={(event) => onChoose(event.currentTarget.value)}>
            {turns.map((each) => (
              <option key={each.id} value={each.id}>
                {nameOf(each)}
              </option>
            ))}
          </select>
        )}
        <span class="figure">
          <b>{duration(whole)}</b>
        </span>
      </div>
      <ol class="timeline">
        {rows.map(({ key, kind, label, start, ms, open, failed, step }) => {
          const cells = (
            <>
              <span class="gist" title={label}>
                {kind === "model" ? t("modelCall") : label}
              </span>
              <span class="track">
                <i
                  class={`of-${failed ? "failure" : kind}${open ? " open" : ""}`}
                  style={{ left: `min(${cssPercent(start, whole)}, 100% - 3px)`, width: cssPercent(ms, whole) }}
                />
              </span>
              <span class="figure">{open && turn.status !== "running" ? "…" : duration(ms)}</span>
            </>
          );
          return (
            <li key={key}>
              {step?.seq ? (
                <button type="button" class="span" title={t("request")} onClick={() => onOpen(step)}>
                  {cells}
                </button>
              ) : (
                <div class="span">{cells}</div>
              )}
            </li>
          );
        })}
      </ol>
    </>
  );
}
