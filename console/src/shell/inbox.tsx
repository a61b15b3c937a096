import type { ComponentChildren } from "preact";
import type { AgentInfo, Client, PendingRequest } from "../../../src/client/index.ts";
import { RequestCard } from "../chat/request-card.tsx";
import type { Loaded } from "../ui/hooks.ts";
import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { Empty, Placeholder } from "../ui/parts.tsx";
import { hrefOf } from "./route.ts";

export type InboxRequest = PendingRequest & { agent: string };

export async function loadInbox(client: Client, agents: AgentInfo[]): Promise<InboxRequest[]> {
  const lists = agents.map(async ({ name }) =>
    (await client.agent(name).pending()).map((request) => ({ ...request, agent: name })),
  );
  return (await Promise.all(lists)).flat();
}

interface Props {
  client: Client;
  inbox: Loaded<InboxRequest[]>;
  menu: ComponentChildren;
  onAnswered(): void;
}

export function Inbox({ client, inbox, menu, onAnswered }: Props) {
  return (
    <main class="page" tabIndex={-1}>
      <header class="bar">
        {menu}
        <h1>{t("inbox")}</h1>
      </header>
      <div class="scroller">
        {inbox.value?.length === 0 ? (
          <Empty icon="inbox" title={t("inboxEmpty")}>
            <p>{t("inboxHint")}</p>
          </Empty>
        ) : (
          <div class="column inbox">
            {!inbox.value && <Placeholder {...inbox} />}
            {inbox.value?.map((request) => {
              const href = hrefOf({ agent: request.agent, session: request.sessionId });
              return (
                <div key={href + request.id}>
                  <a class="origin" href={href}>
                    <b>{request.agent}</b>
                    <span>{request.title || t("untitled")}</span>
                    <Icon name="chevron" />
                  </a>
                  <RequestCard
                    agent={client.agent(request.agent)}
                    sessionId={request.sessionId}
                    request={request}
                    onAnswered={onAnswered}
                  />
                </div>
              );
            })}
          </div>
        )}
      </div>
    </main>
  );
}
