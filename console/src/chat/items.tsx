import { type ComponentChildren, Fragment } from "preact";
import { useMemo } from "preact/hooks";
import type { InputOrigin } from "../../../src/core/event.ts";
import { type ContentWithFiles, textOf } from "../../../src/core/message.ts";
import { readCommits, type SessionSource } from "../session/feed.ts";
import { type Child, type Item, type Turn, viewOf } from "../session/view.ts";
import { Code } from "../ui/code.tsx";
import { compact } from "../ui/format.ts";
import { useLoad, useTick } from "../ui/hooks.ts";
import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Collapsible, Placeholder } from "../ui/parts.tsx";
import { Pictures } from "../ui/pictures.tsx";
import { summarizeArguments } from "./arguments.tsx";
import { FileName, splitAttachments } from "./files.tsx";
import { StatusMark } from "./status-mark.tsx";
import { ToolCard } from "./tool-card.tsx";

/** Opens the sessions of a turn's children. */
interface Sessions {
  session(sessionId: string): SessionSource;
}

export function Bubble({
  content,
  name,
  note,
}: {
  content: ContentWithFiles;
  name?: string;
  note?: ComponentChildren;
}) {
  const { text, names } = splitAttachments(content);
  return (
    <div class={note ? "said unread" : "said"}>
      {name && <small>{name}</small>}
      {typeof content !== "string" && <Pictures content={content.filter((part) => part.type === "image")} />}
      {names.map((each) => (
        <FileName name={each} />
      ))}
      {text && <p class="bubble">{text}</p>}
      {note && <small>{note}</small>}
    </div>
  );
}

export function originTitle(origin: InputOrigin): string {
  return origin.kind === "background" ? t("background") : t("mail", origin.from ?? t("otherSession"));
}

function MessageBody({ message, origin, displayText }: Extract<Item, { kind: "message" }>) {
  const text = displayText ?? textOf(message.content);
  if (message.role === "assistant") return <Markdown text={text} />;
  if (message.role === "tool") return <Code text={text} wrap />;
  if (!origin) return <Bubble content={message.content} name={message.name} />;
  const summary = (
    <>
      <Icon name="inbox" />
      <b>{originTitle(origin)}</b>
      <span class="gist">{text.slice(0, 200)}</span>
    </>
  );
  return (
    <Collapsible class="tool" summary={summary}>
      <Markdown text={text} />
    </Collapsible>
  );
}

/** The parent's stream carries only a child's live events, so the rest is read from the child's own log. */
function ChildTurn({ agent, child }: { agent: Sessions; child: Child }) {
  const live = child.live.turns[0];
  const settled = live?.items.filter((item) => !item.tentative && (item.kind !== "tool" || item.result)).length;
  // The parent's stream has no live events of a child that runs in another process.
  const tick = useTick(3000, child.status === "running");
  const stored = useLoad(async () => {
    const { turns } = viewOf(await readCommits(agent.session(child.sessionId), 0));
    return { turn: turns.find(({ id }) => id === child.turnId) };
  }, [child.status, settled, tick]);
  if (!stored.value) return <Placeholder {...stored} />;

  const { turn = live } = stored.value;
  if (!turn) return null;
  const known = new Set(turn.items.map(({ id }) => id));
  const unstored =
    child.status === "running" && live ? live.items.filter(({ id, kind }) => kind !== "message" && !known.has(id)) : [];
  const task = turn.items[0];
  const withProgress = (item: Item): Item => {
    const streamed = live?.items.find(({ id }) => id === item.id);
    return streamed?.kind === "tool" && item.kind === "tool" ? { ...item, progress: streamed.progress } : item;
  };
  const items = [...turn.items.slice(task?.kind === "message" ? 1 : 0).map(withProgress), ...unstored];
  return (
    <>
      {task?.kind === "message" && <p class="task">{textOf(task.message.content)}</p>}
      <Items agent={agent} turn={{ ...turn, items }} />
      {turn.error && <p class="hint">{turn.error}</p>}
    </>
  );
}

function ChildCard({ agent, child, gist }: { agent: Sessions; child: Child; gist?: string }) {
  const summary = (
    <>
      <StatusMark status={child.status} />
      <b>{child.label}</b>
      <span class="gist">{gist}</span>
    </>
  );
  return (
    <Collapsible class="tool child" summary={summary} open={child.status === "running" || child.status === "suspended"}>
      <ChildTurn agent={agent} child={child} />
    </Collapsible>
  );
}

function ItemView({ item, status }: { item: Item; status: Turn["status"] }) {
  return useMemo(() => {
    switch (item.kind) {
      case "message":
        return <MessageBody {...item} />;
      case "text":
        return item.text.trim() ? <Markdown text={item.text} /> : null;
      case "thinking": {
        const active = !item.done && status === "running";
        return (
          <Collapsible
            class="thought"
            summary={<span class={active ? "busy" : ""}>{t(active ? "thinking" : "reasoning")}</span>}
          >
            <Markdown text={item.text} />
          </Collapsible>
        );
      }
      case "compaction":
        return <p class="divider">{t("compacted", compact(item.before), compact(item.after))}</p>;
      case "tool":
        return <ToolCard tool={item} turnStatus={status} />;
    }
  }, [item, status]);
}

export function Items({ agent, turn }: { agent: Sessions; turn: Turn }) {
  const calledBy = (id: string) => turn.children.filter(({ toolCallId }) => toolCallId === id);
  const childrenWithoutCall = turn.children.filter(({ toolCallId }) => !turn.items.some(({ id }) => id === toolCallId));
  return (
    <>
      {turn.items.map((item) => {
        const children = item.kind === "tool" ? calledBy(item.id) : [];
        const gist = item.kind === "tool" ? summarizeArguments(item.args) : undefined;
        // A child's card replaces the card of the call that started it.
        const replaced = item.kind === "tool" && item.name === "agent_spawn" && children.length > 0;
        return (
          <Fragment key={item.id}>
            {!replaced && <ItemView item={item} status={turn.status} />}
            {children.map((child) => (
              <ChildCard key={child.turnId} agent={agent} child={child} gist={gist} />
            ))}
          </Fragment>
        );
      })}
      {childrenWithoutCall.map((child) => (
        <ChildCard key={child.turnId} agent={agent} child={child} />
      ))}
    </>
  );
}
