import type { ComponentChildren } from "preact";
import type { RemoteAdmin } from "../../../src/client/index.ts";
import { hrefOf, type Route } from "../shell/route.ts";
import { t } from "../ui/language.ts";
import { Audit, Notices } from "./records.tsx";
import { SessionTable } from "./session-table.tsx";
import { Spend } from "./spend.tsx";
import { UserSession } from "./user-session.tsx";
import "../styles/operations.css";

const TABS = ["spend", "sessions", "audit", "notices"] as const;

interface Props {
  admin: RemoteAdmin;
  route: Route;
  menu: ComponentChildren;
}

export function Operations({ admin, route, menu }: Props) {
  const { user, open, ...list } = route;
  if (user && open) {
    return <UserSession key={hrefOf(route)} admin={admin} userId={user} sessionId={open} back={list} menu={menu} />;
  }
  const tab = TABS.find((name) => name === route.tab) ?? "spend";
  return (
    <main class="page" tabIndex={-1}>
      <header class="bar">
        {menu}
        <h1>{t("operations")}</h1>
      </header>
      <div class="scroller">
        <div class="column operations">
          <nav class="tabs" aria-label={t("operations")}>
            {TABS.map((name) => (
              <a key={name} href={hrefOf({ ...list, tab: name })} aria-current={name === tab ? "page" : undefined}>
                {t(name)}
              </a>
            ))}
          </nav>
          {tab === "spend" && <Spend admin={admin} />}
          {tab === "sessions" && <SessionTable admin={admin} route={list} />}
          {tab === "audit" && <Audit admin={admin} />}
          {tab === "notices" && <Notices admin={admin} />}
        </div>
      </div>
    </main>
  );
}
