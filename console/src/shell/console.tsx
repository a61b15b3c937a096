import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Client, ServerInfo } from "../../../src/client/index.ts";
import { randomId } from "../../../src/client/session.ts";
import { OPERATOR } from "../../../src/core/admin.ts";
import { Chat } from "../chat/chat.tsx";
import { Connections } from "../connections/connections.tsx";
import { isComposing } from "../ui/browser.ts";
import { useLoad, useTick } from "../ui/hooks.ts";
import { t } from "../ui/language.ts";
import { IconButton, Placeholder } from "../ui/parts.tsx";
import { Workspace } from "../workspace/workspace.tsx";
import { Inbox, loadApprovals, loadInbox } from "./inbox.tsx";
import { hrefOf, navigate, useRoute } from "./route.ts";
import { SessionList } from "./session-list.tsx";
import { Sidebar } from "./sidebar.tsx";

/** Other sessions have no stream here, so their lists are read again this often. */
const REFRESH_MS = 8000;

interface Props {
  client: Client;
  server: ServerInfo;
  preferences: ComponentChildren;
  onSignOut(): void;
}

export function Console({ client, server, preferences, onSignOut }: Props) {
  const route = useRoute();
  const agents = server.agents.filter((each) => each.sessions);
  const info = agents.find(({ name }) => name === route.agent) ?? agents[0]!;
  const agent = useMemo(() => client.agent(info.name), [client, info.name]);
  // A session has its id before its first message, so that a reload at any moment finds it.
  const sessionId = useMemo(() => route.session?.replace(/^\.{1,2}$/, "") || randomId(), [route]);
  const here = { agent: info.name, session: sessionId };
  useLayoutEffect(() => history.replaceState(null, "", hrefOf({ ...route, ...here })), [route]);

  const [drawer, setDrawer] = useState(false);
  const [changes, setChanges] = useState(0);
  const [limit, setLimit] = useState(50);
  const refresh = () => setChanges((last) => last + 1);
  const tick = useTick(REFRESH_MS);
  const inbox = useLoad(() => loadInbox(client, agents), [client, changes, tick]);
  const approvals = useLoad(() => loadApprovals(client, agents, server), [client, changes, tick]);
  const isOperator = server.roles?.includes(OPERATOR) ?? false;
  const showsOperations = isOperator && route.page === "operations";
  const operations = useLoad(
    () => (showsOperations ? import("../operations/operations.tsx") : undefined),
    [showsOperations],
  );
  const sessions = useLoad(
    async () => ({ agent, ...(await agent.sessions({ limit })) }),
    [agent, limit, changes, tick],
  );
  const page = sessions.value?.agent === agent ? sessions.value : undefined;
  const waiting = inbox.value ?? [];
  const waitingCount = waiting.length + (approvals.value?.length ?? 0);
  const listed = page?.sessions.find((each) => each.sessionId === sessionId);

  useEffect(() => setDrawer(false), [route]);
  useEffect(() => {
    document.title = `${waitingCount ? `(${waitingCount}) ` : ""}${info.name} · Belay`;
  }, [waitingCount, info.name]);
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent) {
      if (event.key === "Escape" && !isComposing(event)) setDrawer(false);
      if (!event.ctrlKey && !event.metaKey) return;
      const key = event.key.toLowerCase();
      if (key === "k") {
        setDrawer(true);
        requestAnimationFrame(() => document.getElementById("search")?.focus());
      } else if (key === "o" && event.shiftKey) navigate({ agent: info.name });
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [info.name]);

  const menu = <IconButton icon="menu" class="narrow-only" label={t("menu")} onClick={() => setDrawer(true)} />;

  return (
    <div class={drawer ? "console drawer-open" : "console"}>
      <Sidebar
        {...{ server, agents, info, sessionId, isOperator, waitingCount, preferences, onSignOut }}
        page={route.page}
        onClose={() => setDrawer(false)}
      >
        <SessionList
          key={info.name}
          agent={agent}
          recent={{ ...sessions, value: page }}
          current={route.page ? undefined : sessionId}
          onMore={limit < 1000 ? () => setLimit(Math.min(1000, limit * 2)) : undefined}
        />
      </Sidebar>
      <div class="scrim" aria-hidden="true" onClick={() => setDrawer(false)} />
      {route.page === "inbox" ? (
        <Inbox client={client} inbox={inbox} approvals={approvals} menu={menu} onChange={refresh} />
      ) : showsOperations && operations.value ? (
        <operations.value.Operations key={info.name} admin={agent.admin} route={{ ...route, ...here }} menu={menu} />
      ) : showsOperations ? (
        <main class="page" tabIndex={-1}>
          <Placeholder {...operations} />
        </main>
      ) : route.page === "connections" ? (
        <Connections key={info.name} agent={agent} menu={menu} />
      ) : route.page === "workspace" ? (
        <Workspace
          key={hrefOf(here)}
          agent={agent}
          room={info.roomPerSession && (listed?.title || sessionId)}
          route={{ ...route, ...here }}
          menu={menu}
        />
      ) : (
        <Chat
          key={hrefOf(here)}
          agent={agent}
          info={info}
          sessionId={sessionId}
          title={listed?.title}
          handedOff={listed?.handedOff ?? false}
          requests={waiting.filter((each) => each.agent === info.name && each.sessionId === sessionId)}
          requestsError={inbox.error}
          menu={menu}
          onChange={refresh}
        />
      )}
    </div>
  );
}
