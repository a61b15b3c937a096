import { useChat } from "@ai-sdk/react";
import {
  DefaultChatTransport,
  getToolName,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
} from "ai";
import { createRoot } from "react-dom/client";

const AGENT = "/v1/agents/desk";
const transport = new DefaultChatTransport({ api: `${AGENT}/ui` });

function Part({ part, onDecide }) {
  if (part.type === "text") return <p>{part.text}</p>;
  if (!isToolUIPart(part)) return null;
  const call = `${getToolName(part)} ${JSON.stringify(part.input ?? {})}`;
  if (part.state !== "approval-requested") return <code>{`${call}: ${part.state}`}</code>;
  return (
    <fieldset>
      <legend>{call}</legend>
      <button type="button" onClick={() => onDecide({ id: part.approval.id, approved: true })}>
        Approve
      </button>
      <button type="button" onClick={() => onDecide({ id: part.approval.id, approved: false })}>
        Deny
      </button>
    </fieldset>
  );
}

function Chat({ id, messages }) {
  const chat = useChat({
    id,
    messages,
    transport,
    resume: true,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  const isBusy = chat.status === "submitted" || chat.status === "streaming";
  const send = (form) => void chat.sendMessage({ text: form.get("text") });
  // `chat.stop()` only hangs up, and the turn would go on.
  const stop = () =>
    fetch(`${AGENT}/sessions/${id}/interrupt`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: "{}",
    });

  return (
    <main>
      {chat.messages.map((message) => (
        <article key={message.id} className={message.role}>
          {message.parts.map((part, index) => (
            <Part key={index} part={part} onDecide={chat.addToolApprovalResponse} />
          ))}
        </article>
      ))}
      {chat.error && <p role="alert">{chat.error.message}</p>}
      <form action={send}>
        <input name="text" aria-label="Message" required />
        <button type="submit" disabled={isBusy}>
          Send
        </button>
        <button type="button" disabled={isBusy || !chat.messages.length} onClick={() => chat.regenerate()}>
          Regenerate
        </button>
        <button type="button" disabled={!isBusy} onClick={stop}>
          Stop
        </button>
      </form>
    </main>
  );
}

// The chat's id is in the address, so a reload opens the same session.
location.hash ||= crypto.randomUUID();
const id = location.hash.slice(1);
const { messages } = await (await fetch(`${AGENT}/ui/${id}`)).json();
createRoot(document.getElementById("root")).render(<Chat id={id} messages={messages} />);
