import { useMemo } from "preact/hooks";
import type { RemoteAgent } from "../../../src/client/index.ts";
import { timelineOf } from "../session/timeline.ts";
import type { Turn } from "../session/view.ts";
import { compact, dollars, duration } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { CopyButton, IconButton } from "../ui/parts.tsx";
import { FileDownload } from "./files.tsx";
import { Items } from "./items.tsx";

export interface TurnActions {
  resume(): void;
  fork(turnId: string): void;
  showBill(turnId: string): void;
}

interface Props {
  agent: RemoteAgent;
  turn: Turn;
  last: boolean;
  actions: TurnActions;
}

function Ending({ turn, last, actions }: Omit<Props, "agent">) {
  const { status, stopReason, error, usage, sources } = turn;
  const answer = turn.items.findLast((item) => item.kind === "text");
  const early = stopReason && stopReason !== "stop" ? stopReason : undefined;
  const figures = usage && [
    duration(timelineOf(turn, 0).ms),
    usage.inputTokens > 0 && t("tokenCount", compact(usage.inputTokens + usage.outputTokens)),
    usage.costUsd !== undefined && dollars(usage.costUsd),
  ];
  const places = sources?.map(({ path, page }) => (page ? t("sourcePage", path, page) : path));
  return (
    <>
      {places && <p class="hint">{t("sources", places.join(" · "))}</p>}
      {(status !== "completed" || early) && (
        <div class={status === "failed" ? "notice bad" : "notice"}>
          <Icon name={status === "interrupted" ? "stop" : "alert"} />
          <p>{error ?? t(early ?? "interrupted")}</p>
          {last && status !== "completed" && (
            <button type="button" class="button" onClick={actions.resume}>
              {t("resume")}
            </button>
          )}
        </div>
      )}
      <div class="turn-foot">
        {answer && "text" in answer && <CopyButton text={() => answer.text} />}
        <IconButton icon="fork" label={t("fork")} onClick={() => actions.fork(turn.id)} />
        {figures && turn.steps.length > 0 && (
          <button type="button" class="link" title={t("timeline")} onClick={() => actions.showBill(turn.id)}>
            {figures.filter(Boolean).join(" · ")}
          </button>
        )}
      </div>
    </>
  );
}

/** Only the turn that changed is drawn again. */
export function TurnView({ agent, turn, last, actions }: Props) {
  return useMemo(() => {
    const { status, items, children, retry } = turn;
    if (status === "idle" && !items.length && !children.length && !turn.files) return null;
    const tip = items.at(-1);
    const showsWork = tip && (tip.kind === "tool" ? !tip.result : "done" in tip && !tip.done);
    return (
      <article class={last ? "turn last" : "turn"}>
        <Items agent={agent} turn={turn} />
        {turn.files?.map((file) => (
          <FileDownload key={file.path} agent={agent} file={file} />
        ))}
        {status === "running" && (retry || !showsWork) && (
          <p class="busy">{retry ? t("retrying", retry) : t("running")}</p>
        )}
        {(status === "completed" || status === "interrupted" || status === "failed") && (
          <Ending turn={turn} last={last} actions={actions} />
        )}
      </article>
    );
  }, [turn, last, actions]);
}
