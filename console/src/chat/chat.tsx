import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { AgentEvent, AgentInfo, InputRequest, RemoteAgent } from "../../../src/client/index.ts";
import type { Content, ContentWithFiles } from "../../../src/core/message.ts";
import { BillPanel } from "../bill/panel.tsx";
import { readCommits } from "../session/feed.ts";
import { useFeed } from "../session/use-feed.ts";
import { navigate } from "../shell/route.ts";
import { singleClick } from "../ui/browser.ts";
import { useAction, useLoad } from "../ui/hooks.ts";
import { Icon, Logo } from "../ui/icon.tsx";
import { t, type Word } from "../ui/language.ts";
import { ErrorMessage, Notice, Skeleton } from "../ui/parts.tsx";
import { readStored, writeStored } from "../ui/storage.ts";
import { Composer } from "./composer.tsx";
import { Dock, readPlan } from "./dock.tsx";
import { useFeedback } from "./feedback.tsx";
import { Bubble } from "./items.tsx";
import { RequestCard } from "./request-card.tsx";
import { useRewind } from "./rewind.tsx";
import { ScheduledTurns } from "./scheduled-turns.tsx";
import { SessionMenu } from "./session-menu.tsx";
import { Thread } from "./thread.tsx";
import { type TurnActions, TurnView } from "./turn.tsx";
import { useUnread } from "./use-unread.ts";

/** The events after which the list of sessions, or the inbox, may differ. */
const LIST_CHANGING_EVENTS = [
  "agent_start",
  "agent_end",
  "input_required",
  "input_resolved",
  "handoff",
  "rewound",
  "session_updated",
];
/** How many characters of the session's title a fork takes. */
const FORK_TITLE_LENGTH = 80;
const roomForBill = () => matchMedia("(min-width: 1200px)");
const opensBill = () => roomForBill().matches && readStored("bill") !== "closed";

function UnreadNote({ onWithdraw }: { onWithdraw(): void }) {
  return (
    <>
      {t("unread")} ·{" "}
      <button type="button" class="link" onClick={singleClick(onWithdraw)}>
        {t("withdraw")}
      </button>
    </>
  );
}

interface Props {
  agent: RemoteAgent;
  info: AgentInfo;
  sessionId: string;
  title: string | undefined;
  /** A person has the conversation. */
  handedOff: boolean;
  requests: InputRequest[];
  /** Why `requests` could not be read. */
  requestsError: unknown;
  menu: ComponentChildren;
  onChange(): void;
}

export function Chat({ agent, info, sessionId, title, handedOff, requests, requestsError, menu, onChange }: Props) {
  const session = useMemo(() => agent.session(sessionId), [agent, sessionId]);
  const [returned, setReturned] = useState<Content[]>([]);
  const unread = useUnread(session, setReturned);
  const [notice, setNotice] = useState<Word>();
  const [sent, setSent] = useState(0);
  const [billOpen, setBillOpen] = useState(opensBill);
  const [chosenTurn, setChosenTurn] = useState<string>();
  const action = useAction();
  const compaction = useAction();

  // In a narrow window the bill covers the chat, so it is open there only by choice.
  useEffect(() => {
    const room = roomForBill();
    const fit = () => setBillOpen(opensBill());
    room.addEventListener("change", fit);
    return () => room.removeEventListener("change", fit);
  }, []);

  function onEvent(event: AgentEvent) {
    if (LIST_CHANGING_EVENTS.includes(event.type)) onChange();
    unread.onEvent(event);
  }

  const feed = useFeed(session, onEvent);
  const { turns, custom, rewinds } = feed.view;
  const ready = feed.phase !== "loading";
  const lastTurn = turns.findLast(({ status }) => status !== "idle");
  const state = lastTurn?.status === "running" || lastTurn?.status === "suspended" ? lastTurn.status : "idle";
  const lineup = requests.map(({ id }) => id).join();
  const begun = turns.length > 0 || feed.earlier;

  // The tasks and the plan may have been set before the part of the log that is shown.
  const stored = useLoad(async () => {
    if (!ready) return undefined;
    const values = await session.values();
    const plan = await readPlan(agent, sessionId, values).catch(() => undefined);
    // Belay's values keep their prefix when the user has a value of the same name.
    const planMode = (values["belay:planMode"] ?? values.planMode) === true;
    return { todos: values["belay:todos"] ?? values.todos, planMode, plan };
  }, [ready, custom.planMode, rewinds]);
  const planMode = stored.value?.planMode ?? false;

  const feedback = useFeedback(session, turns, action.run);
  const rewind = useRewind(session, info.checkpoints === true, action.run, setReturned);
  const forking = useRef(false);
  const latestTitle = useRef(title);
  latestTitle.current = title;

  async function fork(atTurn: string) {
    const copy = await session.fork({ atTurn });
    const shortTitle = [...(latestTitle.current ?? sessionId)].slice(0, FORK_TITLE_LENGTH).join("");
    // The fork exists even if it cannot be renamed.
    await copy.update({ title: t("forkOf", shortTitle) }).finally(() => {
      navigate({ agent: agent.name, session: copy.sessionId });
      onChange();
    });
  }

  const actions = useMemo(
    (): TurnActions => ({
      resume: () => action.run(session.resume),
      async fork(atTurn) {
        if (forking.current) return;
        forking.current = true;
        await action.run(() => fork(atTurn));
        forking.current = false;
      },
      edit: rewind.edit,
      regenerate: rewind.regenerate,
      rate: feedback.rate,
      showBill(turnId) {
        setChosenTurn(turnId);
        setBillOpen(true);
      },
    }),
    [session],
  );

  function send(content: ContentWithFiles) {
    setSent((last) => last + 1);
    setChosenTurn(undefined);
    setNotice(undefined);
    return unread.send(content, state === "idle" ? "submit" : "steer");
  }

  // Unread input is withdrawn first, or it would start a new turn at once.
  const stop = () => action.run(() => unread.withdrawAll().finally(() => session.interrupt(lastTurn?.id)));

  const withdraw = (id: string) =>
    action.run(async () => setNotice((await unread.withdraw(id)) ? undefined : "alreadyRead"));

  async function compact() {
    setNotice(undefined);
    const { seq } = await session.status();
    await session.compact();
    const events = await readCommits(session, seq);
    if (!events.some(({ type }) => type === "compaction")) setNotice("nothingToCompact");
  }

  function onAnswered(used: boolean) {
    setNotice(used ? undefined : "answeredElsewhere");
    onChange();
  }

  function toggleBill() {
    if (roomForBill().matches) writeStored("bill", billOpen ? "closed" : undefined);
    setBillOpen(!billOpen);
  }

  function onDeleted() {
    navigate({ agent: agent.name });
    onChange();
  }

  return (
    <main class="page" tabIndex={-1}>
      <header class="bar">
        {menu}
        <h1>{title || (!ready ? t("loading") : begun ? sessionId : t("newSession"))}</h1>
        <span role="status">
          {state !== "idle" ? (
            <span class={`pill ${state}`}>{t(state)}</span>
          ) : (
            lastTurn && <span class="unseen">{t(lastTurn.status as "completed")}</span>
          )}
        </span>
        <button type="button" class="button quiet bill-toggle" aria-pressed={billOpen} onClick={toggleBill}>
          <Icon name="chart" />
          {t("bill")}
        </button>
        <SessionMenu
          {...{ session, begun, title, onDeleted }}
          onRenamed={onChange}
          planMode={info.planMode ? planMode : undefined}
          run={action.run}
          onPlanMode={stored.reload}
          onCompact={compaction.busy ? undefined : () => compaction.run(compact)}
        />
      </header>
      <div class={billOpen ? "split with-bill" : "split"}>
        <div class="chat">
          <Thread sent={sent} loadEarlier={feed.earlier ? feed.loadEarlier : undefined}>
            {!ready && !feed.error && <Skeleton />}
            {ready && !begun && !unread.list.length && (
              <div class="empty">
                <Logo />
                <h2>{t("welcome", agent.name)}</h2>
                <p>{t("welcomeHint")}</p>
              </div>
            )}
            {turns.map((turn) => (
              <TurnView
                key={turn.id}
                {...{ agent, session, turn, actions }}
                last={turn === lastTurn}
                score={feedback.scoreOf(turn.id)}
              />
            ))}
            {ready &&
              requests.map((request) => (
                <RequestCard key={request.id} {...{ agent, sessionId, request, lineup, onAnswered }} takesFocus />
              ))}
            {unread.list.map(({ id, content }) => (
              <Bubble
                content={content}
                note={id ? <UnreadNote onWithdraw={() => withdraw(id)} /> : state !== "idle" && t("unread")}
              />
            ))}
            {ready && <ScheduledTurns session={session} version={`${lastTurn?.id} ${state}`} />}
          </Thread>
          <div class="column desk">
            {info.model === "fake:fake" && <Notice role="note" text={[<b>{t("fake")}</b>, " ", t("fakeHint")]} />}
            {feed.phase === "offline" && !feed.error && <Notice role="alert" icon="spinner" text={t("offline")} />}
            {feed.phase === "deleted" && !feed.error && <Notice role="alert" icon="trash" text={t("deleted")} />}
            {handedOff && <Notice calm role="note" icon="inbox" text={t("handedOffHint")} />}
            {compaction.busy && <Notice calm icon="spinner" text={t("compacting")} />}
            {notice && <Notice text={t(notice)} dismiss={() => setNotice(undefined)} />}
            <ErrorMessage error={compaction.error} dismiss={compaction.dismiss} />
            {state === "suspended" && <ErrorMessage error={requestsError} retry={onChange} />}
            <ErrorMessage error={feed.error} retry={feed.retry} />
            <ErrorMessage error={action.error} dismiss={action.dismiss} />
            <Dock
              todos={custom.todos ?? stored.value?.todos}
              plan={(custom.plan as { content?: unknown } | undefined)?.content ?? stored.value?.plan}
            />
            {feed.phase !== "deleted" && (
              <Composer
                draftId={`draft ${agent.name} ${sessionId}`}
                agentName={agent.name}
                model={info.model}
                {...{ state, planMode, returned }}
                onSend={send}
                onStop={stop}
              />
            )}
          </div>
        </div>
        {billOpen && (
          <BillPanel
            {...{ session, turns, ready, chosenTurn }}
            onChoose={setChosenTurn}
            loadEarlier={feed.earlier ? () => action.run(feed.loadEarlier) : undefined}
          />
        )}
      </div>
      {rewind.dialog}
      {feedback.dialog}
    </main>
  );
}
