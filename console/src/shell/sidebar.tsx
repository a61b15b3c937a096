import type { ComponentChildren } from "preact";
import type { AgentInfo, ServerInfo } from "../../../src/client/index.ts";
import { Icon, type IconName, Logo } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { IconButton } from "../ui/parts.tsx";
import { hrefOf, navigate, type Route } from "./route.ts";

interface Props {
  server: ServerInfo;
  agents: AgentInfo[];
  /** The agent that is shown. */
  info: AgentInfo;
  sessionId: string;
  page: Route["page"];
  isOperator: boolean;
  waitingCount: number;
  preferences: ComponentChildren;
  /** The list of sessions. */
  children: ComponentChildren;
  onSignOut(): void;
  onClose(): void;
}

export function Sidebar(props: Props) {
  const { server, agents, info, sessionId, isOperator, waitingCount, preferences, children, onSignOut, onClose } =
    props;
  const link = (page: NonNullable<Route["page"]>, icon: IconName, count = 0) => (
    <a
      class="nav"
      href={hrefOf({ agent: info.name, session: sessionId, page })}
      aria-current={page === props.page ? "page" : undefined}
    >
      <Icon name={icon} />
      {t(page)}
      {count > 0 && <span class="count">{count}</span>}
    </a>
  );

  return (
    <nav class="sidebar" aria-label={t("menu")}>
      <button type="button" class="button skip" onClick={() => document.querySelector("main")!.focus()}>
        {t("skip")}
      </button>
      <div class="brand">
        <Logo />
        <b>Belay</b>
        {agents.length > 1 ? (
          <select
            aria-label={t("agent")}
            value={info.name}
            onChange={(event) => navigate({ agent: event.currentTarget.value })}
          >
            {agents.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        ) : (
          <span>{info.name}</span>
        )}
        <IconButton icon="close" class="narrow-only" label={t("close")} onClick={onClose} />
      </div>
      <a class="nav" href={hrefOf({ agent: info.name })}>
        <Icon name="plus" />
        {t("newSession")}
      </a>
      {link("inbox", "inbox", waitingCount)}
      {info.workspace && link("workspace", "folder")}
      {info.credentials && link("connections", "key")}
      {isOperator && link("operations", "chart")}
      {children}
      <div class="sidebar-foot">
        <span class="user">{server.user}</span>
        {preferences}
        {server.auth && <IconButton icon="exit" label={t("signOut")} onClick={onSignOut} />}
      </div>
    </nav>
  );
}
