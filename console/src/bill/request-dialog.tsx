import type { Message, PastRequest, RemoteSession } from "../../../src/client/index.ts";
import { textOf } from "../../../src/core/message.ts";
import type { Step } from "../session/view.ts";
import { Code } from "../ui/code.tsx";
import { asJson, count, percent } from "../ui/format.ts";
import { useLoad } from "../ui/hooks.ts";
import { t } from "../ui/language.ts";
import { Collapsible, CopyButton, Dialog, Notice, Placeholder } from "../ui/parts.tsx";
import { Pictures } from "../ui/pictures.tsx";

const line = (name: string, gist: string) => (
  <>
    <code>{name}</code>
    <span class="gist">{gist.slice(0, 200)}</span>
  </>
);

function Sent({ message, open }: { message: Message; open: boolean }) {
  const { role, content, ...rest } = message;
  const text = textOf(content);
  const calls = message.role === "assistant" ? message.toolCalls?.map(({ name }) => name).join(", ") : "";
  return (
    <Collapsible class="tool" open={open} summary={line(role, text || calls || "")}>
      {text && <Code text={text} wrap />}
      <Pictures content={content} />
      {Object.keys(rest).length > 0 && <Code text={asJson(rest)} language="json" wrap />}
    </Collapsible>
  );
}

function Request({ request: { system, tools, messages, rewritten } }: { request: PastRequest }) {
  return (
    <>
      {rewritten && <Notice role="note" text={t("rewritten")} />}
      {system && (
        <>
          <h3>{t("system")}</h3>
          <Code text={system} wrap />
        </>
      )}
      <h3>{`${t("messages")} · ${messages.length}`}</h3>
      {messages.map((message, index) => (
        <Sent message={message} open={index === messages.length - 1} />
      ))}
      <h3>{`${t("tools")} · ${tools.length}`}</h3>
      {tools.map((tool) => (
        <Collapsible key={tool.name} class="tool" summary={line(tool.name, tool.description)}>
          <Code text={asJson(tool)} language="json" wrap />
        </Collapsible>
      ))}
    </>
  );
}

export function RequestDialog({ session, step, onClose }: { session: RemoteSession; step: Step; onClose(): void }) {
  const request = useLoad(() => session.request(step.seq!), [step.seq]);
  const { inputTokens, cachedTokens } = step.usage!;
  const figures = [
    step.model,
    t("tokenCount", count(inputTokens)),
    `${t("cacheHits")} ${percent(cachedTokens, inputTokens)}`,
    request.value?.toolChoice && "tool_choice: none",
  ];
  return (
    <Dialog title={t("request")} wide onClose={onClose}>
      <div class="section-head">
        <span class="figure">{figures.filter(Boolean).join(" · ")}</span>
        {request.value && <CopyButton label={t("copyJson")} text={() => asJson(request.value)} />}
      </div>
      <div class="past-request">
        {request.value ? <Request request={request.value} /> : <Placeholder {...request} />}
      </div>
    </Dialog>
  );
}
