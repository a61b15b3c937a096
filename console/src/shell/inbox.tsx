import type { ComponentChildren } from "preact";
import type { AgentInfo, Client, PendingApproval, PendingRequest, ServerInfo } from "../../../src/client/index.ts";
import { RequestCard } from "../chat/request-card.tsx";
import type { Loaded } from "../ui/hooks.ts";
import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { Empty, ErrorMessage, Placeholder } from "../ui/parts.tsx";
import { hrefOf } from "./route.ts";

export type InboxRequest = PendingRequest & { agent: string };

export async function loadInbox(client: Client, agents: AgentInfo[]): Promise<InboxRequest[]> {
  const lists = agents.map(async ({ name }) =>
    (await client.agent(name).pending()).map((request) => ({ ...request, agent: name })),
  );
  return (await Promise.all(lists)).flat();
}

export type InboxApproval = PendingApproval & { agent: string };

/** Other users' requests that wait for one of the reader's roles. Nobody may approve their own. */
export async function loadApprovals(client: Client, agents: AgentInfo[], server: ServerInfo): Promise<InboxApproval[]> {
  if (!server.roles?.length) return [];
  const lists = agents.map(async ({ name }) =>
    (await client.agent(name).approvals()).map((approval) => ({ ...approval, agent: name })),
  );
  return (await Promise.all(lists)).flat().filter(({ userId }) => userId !== server.user);
}

function ApprovalCard({
  client,
  approval,
  onAnswered,
}: Pick<Props, "client" | "onAnswered"> & { approval: InboxApproval }) {
  const agent = client.agent(approval.agent);
  const { userId, sessionId, request } = approval;
  return (
    <div>
      <p class="origin">
        <b>{approval.agent}</b>
        <span>{[userId, request.from?.label].filter(Boolean).join(" · ")}</span>
      </p>
      <RequestCard
        {...{ agent, sessionId, request, onAnswered }}
        answerAsApprover={(answer) => agent.answerApproval(approval, answer)}
      />
    </div>
  );
}

interface Props {
  client: Client;
  inbox: Loaded<InboxRequest[]>;
  approvals: Loaded<InboxApproval[]>;
  menu: ComponentChildren;
  onAnswered(): void;
}

export function Inbox({ client, inbox, approvals, menu, onAnswered }: Props) {
  return (
    <main class="page" tabIndex={-1}>
      <header class="bar">
        {menu}
        <h1>{t("inbox")}</h1>
      </header>
      <div class="scroller">
        {inbox.value?.length === 0 && approvals.value?.length === 0 ? (
          <Empty icon="inbox" title={t("inboxEmpty")}>
            <p>{t("inboxHint")}</p>
          </Empty>
        ) : (
          <div class="column inbox">
            {!inbox.value && <Placeholder {...inbox} />}
            <ErrorMessage error={approvals.error} retry={approvals.reload} />
            {approvals.value?.map((approval) => (
              <ApprovalCard
                key={JSON.stringify([approval.agent, approval.userId, approval.sessionId, approval.request.id])}
                {...{ client, approval, onAnswered }}
              />
            ))}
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
