import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { AgentEvent, AgentInfo, InputRequest, RemoteAgent } from "../../../src/client/index.ts";
import type { ContentWithFiles } from "../../../src/core/message.ts";
import { BillPanel } from "../bill/panel.tsx";
import { useFeed } from "../session/use-feed.ts";
import { navigate } from "../shell/route.ts";
import { useAction, useLoad } from "../ui/hooks.ts";
import { Icon, Logo } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { ErrorMessage, Skeleton } from "../ui/parts.tsx";
import { readStored, writeStored } from "../ui/storage.ts";
import { Composer } from "./composer.tsx";
import { Dock, readPlan } from "./dock.tsx";
import { splitAttachments } from "./files.tsx";
import { Bubble } from "./items.tsx";
import { RequestCard } from "./request-card.tsx";
import { ScheduledTurns } from "./scheduled-turns.tsx";
import { SessionMenu } from "./session-menu.tsx";
import { Thread } from "./thread.tsx";
import { type TurnActions, TurnView } from "./turn.tsx";

/** The events after which the list of sessions, or the inbox, may differ. */
const LISTED = ["agent_start", "agent_end", "input_required", "input_resolved", "handoff"];
const typedIn = (content: ContentWithFiles) => splitAttachments(content).text.trim();
const roomForBill = () => matchMedia("(min-width: 1200px)");
const opensBill = () => roomForBill().matches && readStored("bill") !== "closed";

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
  /** What was sent and is not in the log yet. */
  const [outbox, setOutbox] = useState<{ content: ContentWithFiles }[]>([]);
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
    if (LISTED.includes(event.type)) onChange();
    for (const message of ("input" in event && event.input) || []) {
      setOutbox((before) => {
        const read = before.find(({ content }) => typedIn(content) === typedIn(message.content));
        return before.filter((each) => each !== read);
      });
    }
    // A middleware may have rewritten or refused the input, and then nothing above matches it.
    if (event.type === "agent_end" && event.status !== "suspended") {
      const earlier = outbox;
      session.status().then(
        ({ queued }) => queued || setOutbox((now) => now.filter((each) => !earlier.includes(each))),
        () => {},
      );
    }
  }

  const feed = useFeed(session, onEvent);
  const { turns, custom } = feed.view;
  const ready = feed.phase !== "loading";
  const lastTurn = turns.findLast(({ status }) => status !== "idle");
  const state = lastTurn?.status === "running" || lastTurn?.status === "suspended" ? lastTurn.status : "idle";
  const begun = turns.length > 0 || feed.earlier;

  // The tasks and the plan may have been set before the part of the log that is shown.
  const kept = useLoad(async () => {
    if (!ready) return undefined;
    const values = await session.values();
    const plan = await readPlan(agent, sessionId, values).catch(() => undefined);
    // Belay's values keep their prefix when the user has a value of the same name.
    const planMode = (values["belay:planMode"] ?? values.planMode) === true;
    return { todos: values["belay:todos"] ?? values.todos, planMode, plan };
  }, [ready, custom.planMode]);
  const planMode = kept.value?.planMode ?? false;

  const actions = useMemo(
    (): TurnActions => ({
      resume: () => action.run(session.resume),
      fork: (atTurn) =>
        action.run(async () => {
          navigate({ agent: agent.name, session: (await session.fork({ atTurn })).sessionId });
          onChange();
        }),
      showBill(turnId) {
        setChosenTurn(turnId);
        setBillOpen(true);
      },
    }),
    [session],
  );

  async function send(content: ContentWithFiles) {
    const entry = { content };
    setOutbox((before) => [...before, entry]);
    setSent((last) => last + 1);
    setChosenTurn(undefined);
    await (state === "idle" ? session.submit(content) : session.steer(content)).catch((error) => {
      setOutbox((before) => before.filter((each) => each !== entry));
      throw error;
    });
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
          {...{ session, begun, onDeleted }}
          planMode={info.planMode ? planMode : undefined}
          run={action.run}
          onPlanMode={kept.reload}
          onCompact={compaction.busy ? undefined : () => compaction.run(session.compact)}
        />
      </header>
      <div class={billOpen ? "split with-bill" : "split"}>
        <div class="chat">
          <Thread sent={sent} loadEarlier={feed.earlier ? feed.loadEarlier : undefined}>
            {!ready && !feed.error && <Skeleton />}
            {ready && !begun && !outbox.length && (
              <div class="empty">
                <Logo />
                <h2>{t("welcome", agent.name)}</h2>
                <p>{t("welcomeHint")}</p>
              </div>
            )}
            {turns.map((turn) => (
              <TurnView key={turn.id} agent={agent} turn={turn} last={turn === lastTurn} actions={actions} />
            ))}
            {ready &&
              requests.map((request) => (
                <RequestCard key={request.id} {...{ agent, sessionId, request }} onAnswered={onChange} />
              ))}
            {outbox.map(({ content }) => (
              <Bubble content={content} note={state === "idle" ? undefined : t("unread")} />
            ))}
            {ready && <ScheduledTurns session={session} version={`${lastTurn?.id} ${state}`} />}
          </Thread>
          <div class="column desk">
            {info.model === "fake:fake" && (
              <div class="notice warn" role="note">
                <Icon name="alert" />
                <p>
                  <b>{t("fake")}</b> {t("fakeHint")}
                </p>
              </div>
            )}
            {(feed.phase === "offline" || feed.phase === "deleted") && !feed.error && (
              <div class="notice warn" role="alert">
                <Icon name={feed.phase === "offline" ? "spinner" : "trash"} />
                <p>{t(feed.phase)}</p>
              </div>
            )}
            {handedOff && (
              <div class="notice" role="note">
                <Icon name="inbox" />
                <p>{t("handedOffHint")}</p>
              </div>
            )}
            {compaction.busy && (
              <div class="notice" role="status">
                <Icon name="spinner" />
                <p>{t("compacting")}</p>
              </div>
            )}
            <ErrorMessage error={compaction.error} dismiss={compaction.dismiss} />
            {state === "suspended" && <ErrorMessage error={requestsError} retry={onChange} />}
            <ErrorMessage error={feed.error} retry={feed.retry} />
            <ErrorMessage error={action.error} dismiss={action.dismiss} />
            <Dock
              todos={custom.todos ?? kept.value?.todos}
              plan={(custom.plan as { content?: unknown } | undefined)?.content ?? kept.value?.plan}
            />
            {feed.phase !== "deleted" && (
              <Composer
                draftId={`draft ${agent.name} ${sessionId}`}
                agentName={agent.name}
                model={info.model}
                {...{ state, planMode }}
                onSend={send}
                onStop={() => action.run(() => session.interrupt(lastTurn?.id))}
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
    </main>
  );
}
