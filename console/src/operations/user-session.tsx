import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { AgentEvent, RemoteAdmin } from "../../../src/client/index.ts";
import { Items } from "../chat/items.tsx";
import { Thread } from "../chat/thread.tsx";
import { useFeed } from "../session/use-feed.ts";
import { hrefOf, navigate, type Route } from "../shell/route.ts";
import { submitOnEnter } from "../ui/browser.ts";
import { useAction, useLoad } from "../ui/hooks.ts";
import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { ErrorMessage, Skeleton } from "../ui/parts.tsx";
import { EraseUser } from "./erase-user.tsx";

function AnswerBox({ onSend }: { onSend(text: string): Promise<void> }) {
  const [text, setText] = useState("");
  const action = useAction();
  const off = action.busy || !text.trim();
  const send = () => action.run(() => onSend(text).then(() => setText("")));

  return (
    <>
      <ErrorMessage error={action.error} dismiss={action.dismiss} />
      <div class="answer-box">
        <textarea
          class="field"
          rows={2}
          aria-label={t("yourAnswer")}
          placeholder={t("yourAnswer")}
          readOnly={action.busy}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={submitOnEnter(() => off || send())}
        />
        <button type="button" class="button primary" disabled={off} onClick={send}>
          {t("send")}
        </button>
      </div>
    </>
  );
}

interface Props {
  admin: RemoteAdmin;
  userId: string;
  sessionId: string;
  /** The list that it was opened from. */
  back: Route;
  menu: ComponentChildren;
}

/** Any user's session. It is read-only until the operator takes over. */
export function UserSession({ admin, userId, sessionId, back, menu }: Props) {
  const sessions = useMemo(() => ({ session: (id: string) => admin.session(userId, id) }), [admin, userId]);
  const session = useMemo(() => sessions.session(sessionId), [sessions, sessionId]);
  const [handoff, setHandoff] = useState<Extract<AgentEvent, { type: "handoff" }>>();
  const [sent, setSent] = useState(0);
  const action = useAction();
  const feed = useFeed(session, (event) => event.type === "handoff" && setHandoff(event));
  const ready = feed.phase !== "loading";
  // Read after the feed has its place in the log, so that no handoff falls between the two.
  const opened = useLoad(() => (ready ? session.snapshot({ last: 0 }) : undefined), [ready]);
  const handedOff = handoff?.on ?? opened.value?.handedOff ?? false;
  const { turns } = feed.view;
  const active = turns.findLast(({ status }) => status === "running" || status === "suspended");

  async function say(text: string) {
    await session.say(text);
    setSent((last) => last + 1);
  }

  return (
    <main class="page" tabIndex={-1}>
      <header class="bar">
        {menu}
        <a class="link" href={hrefOf(back)}>
          {t("sessions")}
        </a>
        <Icon name="chevron" />
        <h1 class="gist">{`${userId} · ${sessionId}`}</h1>
        {active && (
          <button type="button" class="button quiet" onClick={() => action.run(() => session.interrupt(active.id))}>
            {t("stop")}
          </button>
        )}
        <button
          type="button"
          class="button"
          disabled={!opened.value || action.busy}
          onClick={() => action.run(() => session.setHandoff(!handedOff))}
        >
          {t(handedOff ? "handBack" : "takeOver")}
        </button>
        <EraseUser admin={admin} userId={userId} onErased={() => navigate(back)} />
      </header>
      <div class="split">
        <div class="chat">
          <Thread sent={sent} loadEarlier={feed.earlier ? feed.loadEarlier : undefined}>
            {!ready && !feed.error && <Skeleton />}
            {turns.map((turn) => (
              <article key={turn.id} class="turn">
                <Items agent={sessions} turn={turn} />
                <ErrorMessage error={turn.error} />
                {turn === active && <p class="hint">{t(turn.status === "running" ? "running" : "waiting")}</p>}
              </article>
            ))}
          </Thread>
          <div class="column operator-desk">
            {(feed.phase === "offline" || feed.phase === "deleted") && <p class="notice warn">{t(feed.phase)}</p>}
            <ErrorMessage error={feed.error} retry={feed.retry} />
            <ErrorMessage error={opened.error} retry={opened.reload} />
            <ErrorMessage error={action.error} dismiss={action.dismiss} />
            {handedOff && active && <p class="hint">{t("answerWaits")}</p>}
            {handedOff ? <AnswerBox onSend={say} /> : <p class="hint">{t("readOnly")}</p>}
          </div>
        </div>
      </div>
    </main>
  );
}
