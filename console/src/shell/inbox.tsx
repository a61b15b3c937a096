import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { AgentInfo, Client, PendingApproval, PendingRequest, ServerInfo } from "../../../src/client/index.ts";
import { RequestCard } from "../chat/request-card.tsx";
import type { Loaded } from "../ui/hooks.ts";
import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { Empty, ErrorMessage, Notice, Skeleton } from "../ui/parts.tsx";
import { hrefOf } from "./route.ts";

type InboxRequest = PendingRequest & { agent: string };

export async function loadInbox(client: Client, agents: AgentInfo[]): Promise<InboxRequest[]> {
  const lists = agents.map(async ({ name }) =>
    (await client.agent(name).pending()).map((request) => ({ ...request, agent: name })),
  );
  return (await Promise.all(lists)).flat();
}

type InboxApproval = PendingApproval & { agent: string };

/** Other users' requests that wait for one of the reader's roles. Nobody may approve their own. */
export async function loadApprovals(client: Client, agents: AgentInfo[], server: ServerInfo): Promise<InboxApproval[]> {
  if (!server.roles?.length) return [];
  const lists = agents.map(async ({ name }) =>
    (await client.agent(name).approvals()).map((approval) => ({ ...approval, agent: name })),
  );
  return (await Promise.all(lists)).flat().filter(({ userId }) => userId !== server.user);
}

interface ApprovalProps {
  client: Client;
  approval: InboxApproval;
  lineup: string;
  onAnswered(used: boolean): void;
}

const keyOf = ({ agent, userId, sessionId, request }: InboxApproval) =>
  JSON.stringify([agent, userId, sessionId, request.id]);

function ApprovalCard({ client, approval, lineup, onAnswered }: ApprovalProps) {
  const agent = client.agent(approval.agent);
  const { userId, sessionId, request } = approval;
  return (
    <div>
      <p class="origin">
        <b>{approval.agent}</b>
        <span>{userId}</span>
      </p>
      <RequestCard
        {...{ agent, sessionId, request, lineup, onAnswered }}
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
  onChange(): void;
}

export function Inbox({ client, inbox, approvals, menu, onChange }: Props) {
  const [late, setLate] = useState(false);
  const error = inbox.error ?? approvals.error;
  const lineup = JSON.stringify([
    late,
    !error,
    approvals.value?.map(keyOf),
    inbox.value?.map(({ sessionId, id }) => [sessionId, id]),
  ]);

  function onAnswered(used: boolean) {
    setLate(!used);
    onChange();
  }

  return (
    <main class="page" tabIndex={-1}>
      <header class="bar">
        {menu}
        <h1>{t("inbox")}</h1>
      </header>
      <div class="scroller">
        {!error && !late && inbox.value?.length === 0 && approvals.value?.length === 0 ? (
          <Empty icon="inbox" title={t("inboxEmpty")}>
            <p>{t("inboxHint")}</p>
          </Empty>
        ) : (
          <div class="column inbox">
            {!inbox.value && !error && <Skeleton />}
            <ErrorMessage error={error} retry={onChange} />
            {late && <Notice text={t("answeredElsewhere")} dismiss={() => setLate(false)} />}
            {approvals.value?.map((approval) => (
              <ApprovalCard key={keyOf(approval)} {...{ client, approval, lineup, onAnswered }} />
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
                    lineup={lineup}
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
