import { useMemo } from "preact/hooks";
import type { RemoteAgent, RemoteSession } from "../../../src/client/index.ts";
import { partsOf } from "../../../src/core/message.ts";
import { timelineOf } from "../session/timeline.ts";
import type { Turn } from "../session/view.ts";
import { singleClick } from "../ui/browser.ts";
import { compact, dollars, duration } from "../ui/format.ts";
import { useLoad, useTick } from "../ui/hooks.ts";
import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { CopyButton, IconButton, Notice } from "../ui/parts.tsx";
import { FileDownload } from "./files.tsx";
import { Items } from "./items.tsx";
import { userMessagesOf } from "./rewind.tsx";

export interface TurnActions {
  resume(): void;
  fork(turnId: string): void;
  edit(turn: Turn): void;
  regenerate(turn: Turn): void;
  rate(turnId: string, score: 1 | -1): void;
  showBill(turnId: string): void;
}

interface Props {
  agent: RemoteAgent;
  session: RemoteSession;
  turn: Turn;
  last: boolean;
  /** The user's feedback. */
  score: number | undefined;
  actions: TurnActions;
}

/** A wait for the model shows its length from this many seconds on. */
const SLOW_SECONDS = 5;

function Working({ turn: { retry, steps } }: { turn: Turn }) {
  useTick(1000);
  const step = steps.at(-1);
  const seconds = step?.from && !step.usage ? Math.floor((Date.now() - step.from) / 1000) : 0;
  return (
    <p class="busy">
      {retry ? t("retrying", retry.attempt, retry.reason) : t("running")}
      {seconds >= SLOW_SECONDS && ` · ${t("seconds", seconds)}`}
    </p>
  );
}

/** No event says that an image was left out, so this looks for it in the turn's first model request. */
function UnseenImage({ session, turn }: Pick<Props, "session" | "turn">) {
  const imagesIn = (messages: Turn["input"] = []) =>
    messages.flatMap(({ content }) => partsOf(content)).flatMap((part) => (part.type === "image" ? [part.url] : []));
  const seq = turn.steps[0]?.seq;
  const unseen = useLoad(async () => {
    const given = imagesIn(turn.input);
    if (!seq || !given.length) return false;
    const sent = imagesIn([...(await session.request(seq)).messages]);
    return given.some((url) => !sent.includes(url));
  }, [seq]);
  return unseen.value ? <Notice text={t("imageUnseen")} /> : null;
}

function Ending({ turn, last, score, actions }: Omit<Props, "agent" | "session">) {
  const { status, stopReason, error, usage, sources } = turn;
  const answer = turn.items.findLast((item) => item.kind === "text");
  const early = stopReason && stopReason !== "stop" ? stopReason : undefined;
  const saidNothing = turn.items.every((item) => item.kind !== "tool" && !(item.kind === "text" && item.text.trim()));
  const isEmpty = status === "completed" && !early && turn.steps.length > 0 && saidNothing;
  const canRewind = userMessagesOf(turn).length > 0;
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
      {isEmpty && <Notice text={t("emptyReply")} />}
      <div class="turn-foot">
        {answer && "text" in answer && <CopyButton text={() => answer.text} />}
        <IconButton icon="good" label={t("good")} pressed={score === 1} onClick={() => actions.rate(turn.id, 1)} />
        <IconButton icon="bad" label={t("bad")} pressed={score === -1} onClick={() => actions.rate(turn.id, -1)} />
        {canRewind && <IconButton icon="pen" label={t("edit")} onClick={singleClick(() => actions.edit(turn))} />}
        {canRewind && last && (
          <IconButton icon="again" label={t("regenerate")} onClick={singleClick(() => actions.regenerate(turn))} />
        )}
        <IconButton icon="fork" label={t("fork")} onClick={singleClick(() => actions.fork(turn.id))} />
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
export function TurnView({ agent, session, turn, last, score, actions }: Props) {
  return useMemo(() => {
    const { status, items, children, retry } = turn;
    if (status === "idle" && !items.length && !children.length && !turn.files) return null;
    const tip = items.at(-1);
    const showsWork = tip && (tip.kind === "tool" ? !tip.result : "done" in tip && !tip.done);
    return (
      <article class={last ? "turn last" : "turn"}>
        <Items agent={agent} turn={turn} />
        <UnseenImage session={session} turn={turn} />
        {turn.files?.map((file) => (
          <FileDownload key={file.path} agent={agent} file={file} />
        ))}
        {status === "running" && (retry || !showsWork) && <Working turn={turn} />}
        {(status === "completed" || status === "interrupted" || status === "failed") && (
          <Ending turn={turn} last={last} score={score} actions={actions} />
        )}
      </article>
    );
  }, [turn, last, score, actions]);
}
