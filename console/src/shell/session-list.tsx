import { Fragment } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { RemoteAgent, SessionPage } from "../../../src/client/index.ts";
import { isComposing } from "../ui/browser.ts";
import { type Loaded, useLoad } from "../ui/hooks.ts";
import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { Placeholder } from "../ui/parts.tsx";
import { hrefOf } from "./route.ts";

function ageOf(time: number) {
  const midnight = new Date().setHours(0, 0, 0, 0);
  return time >= midnight ? "today" : time >= midnight - 6 * 86_400_000 ? "thisWeek" : "older";
}

/** An excerpt from just before the first of `words`, which is marked. */
function Match({ text, words }: { text: string; words: string }) {
  const word = words.split(/\s+/)[0]!.toLowerCase();
  const at = text.toLowerCase().indexOf(word);
  if (at < 0) return <small>{text}</small>;
  const before = [...text.slice(0, at)];
  return (
    <small>
      {before.length > 16 && "…"}
      {before.slice(-16).join("")}
      <mark>{text.slice(at, at + word.length)}</mark>
      {text.slice(at + word.length)}
    </small>
  );
}

interface Props {
  agent: RemoteAgent;
  recent: Loaded<SessionPage>;
  current: string | undefined;
  onMore?(): void;
}

export function SessionList({ agent, recent, current, onMore }: Props) {
  const [typed, setTyped] = useState("");
  const [words, setWords] = useState("");
  useEffect(() => {
    const timer = setTimeout(setWords, 200, typed.trim());
    return () => clearTimeout(timer);
  }, [typed]);
  const found = useLoad(
    async () => (words ? { words, ...(await agent.sessions({ q: words, order: "relevance" })) } : undefined),
    [words, recent.value],
  );
  const shown = words ? found : recent;
  const isOutdated = words && (found.error || found.value?.words !== words);
  const sessions = isOutdated ? undefined : shown.value?.sessions;
  // The list is one stop for Tab, and the arrow keys move within it.
  const tabStop = sessions?.find(({ sessionId }) => sessionId === current) ?? sessions?.[0];
  const search = useRef<HTMLInputElement>(null);
  const list = useRef<HTMLElement>(null);

  function onKeyDown(event: KeyboardEvent) {
    if (isComposing(event)) return;
    const stops = [search.current!, ...list.current!.querySelectorAll("a")];
    const at = stops.indexOf(event.currentTarget as HTMLAnchorElement);
    if (event.key === "ArrowDown") stops[at + 1]?.focus();
    else if (event.key === "ArrowUp") stops[at - 1]?.focus();
    else if (event.key === "Enter" && at === 0 && words === typed.trim()) stops[1]?.click();
    else return;
    event.preventDefault();
  }

  return (
    <>
      <label class="search">
        <Icon name="search" />
        <input
          id="search"
          ref={search}
          onKeyDown={onKeyDown}
          type="search"
          maxLength={1000}
          aria-label={t("search")}
          placeholder={t("search")}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </label>
      <section class="sessions" ref={list} aria-label={t("sessions")}>
        {(!sessions || !!shown.error) && <Placeholder {...shown} />}
        {sessions?.length === 0 && <p class="hint">{t(words ? "noMatches" : "noSessions")}</p>}
        {sessions?.map(({ sessionId, title, state, pending, failed, updatedAt, matches }, index) => {
          const age = ageOf(updatedAt);
          // The hits of a search are in order of relevance, so they have no dates as headings.
          const startsGroup = !words && (index === 0 || age !== ageOf(sessions[index - 1]!.updatedAt));
          const mark = pending ? "suspended" : failed ? "failed" : state;
          return (
            <Fragment key={sessionId}>
              {startsGroup && <p class="caption">{t(age)}</p>}
              <a
                class="session"
                tabIndex={sessionId === tabStop?.sessionId ? 0 : -1}
                onKeyDown={onKeyDown}
                href={hrefOf({ agent: agent.name, session: sessionId })}
                aria-current={sessionId === current ? "page" : undefined}
              >
                <span>{title || t("untitled")}</span>
                {mark !== "idle" && <i class={`dot ${mark}`} role="img" aria-label={t(mark)} title={t(mark)} />}
                {matches?.[0] && <Match text={matches[0].text} words={words} />}
              </a>
            </Fragment>
          );
        })}
        {shown.value?.next && onMore && (
          <button type="button" class="link" onClick={onMore}>
            {t("more")}
          </button>
        )}
      </section>
    </>
  );
}
