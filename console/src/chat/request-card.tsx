import { useState } from "preact/hooks";
import type { Answer, InputRequest, RemoteAgent } from "../../../src/client/index.ts";
import { isSubmitKey } from "../ui/browser.ts";
import { isApiError } from "../ui/format.ts";
import { useAction, useLoad } from "../ui/hooks.ts";
import { t, type Word } from "../ui/language.ts";
import { Markdown } from "../ui/markdown.tsx";
import { ErrorMessage } from "../ui/parts.tsx";
import { Arguments } from "./arguments.tsx";
import { readPlan } from "./dock.tsx";

/** An object or a list is sent as JSON. Anything else stays text, so that "007" keeps its zeros. */
function resultOf(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/** Spells out the characters that reorder text or have no width, so that what is read is what is approved. */
function spelledOut(args: InputRequest["args"]): InputRequest["args"] {
  const unseen = /[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/g;
  const code = (sign: string) => `<U+${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`;
  return JSON.parse(JSON.stringify(args).replace(unseen, code));
}

interface Form {
  hint?: Word;
  field: Word;
  /** The first is the default. One is disabled while its answer is `undefined`. */
  choices: [Word, Answer | undefined][];
}

function formOf(kind: InputRequest["kind"], text: string): Form {
  const deny: Answer = { decision: "deny", reason: text || undefined };
  switch (kind) {
    case "approval":
      return {
        field: "reason",
        choices: [
          ["approve", { decision: "approve" }],
          ["always", { decision: "approve", remember: true }],
          ["deny", deny],
        ],
      };
    case "question":
      return {
        field: "yourAnswer",
        choices: [
          ["answer", text ? { result: text } : undefined],
          ["decline", deny],
        ],
      };
    case "external":
      return {
        hint: "externalHint",
        field: "result",
        choices: [
          ["sendResult", text ? { result: resultOf(text) } : undefined],
          ["decline", deny],
        ],
      };
    case "uncertain":
      return {
        hint: "uncertainHint",
        field: "happenedResult",
        choices: [
          ["happened", { result: text ? resultOf(text) : "The user confirmed that this took effect." }],
          ["runAgain", { decision: "approve" }],
          ["unknown", deny],
        ],
      };
  }
}

interface Props {
  agent: RemoteAgent;
  sessionId: string;
  request: InputRequest;
  onAnswered(): void;
}

export function RequestCard({ agent, sessionId, request: { id, kind, tool, args }, onAnswered }: Props) {
  const [text, setText] = useState("");
  const [answered, setAnswered] = useState(false);
  const action = useAction();
  const session = agent.session(sessionId);
  const plan = useLoad(async () => tool === "plan_exit" && readPlan(agent, sessionId, await session.values()), [id]);
  const { hint, field, choices } = formOf(kind, text.trim());
  const asks = kind === "question" && typeof args.question === "string";
  const options: unknown[] = asks && Array.isArray(args.options) ? args.options : [];
  const off = action.busy || answered;

  const respond = (answer: Answer) =>
    action.run(async () => {
      await session.respond(id, answer).catch((error) => {
        // The request was already answered elsewhere, which is not an error.
        if (!isApiError(error, "not_found")) throw error;
      });
      setAnswered(true);
      onAnswered();
    });

  function onKeyDown(event: KeyboardEvent) {
    if (kind !== "question" || !isSubmitKey(event)) return;
    event.preventDefault();
    if (choices[0]![1] && !off) respond(choices[0]![1]);
  }

  return (
    <fieldset class="request" aria-label={`${t(kind)}: ${tool}`}>
      <div class="request-head">
        <i class="dot suspended" />
        <b>{t(kind)}</b>
        {!asks && <code>{tool}</code>}
      </div>
      {hint && <p class="hint">{t(hint)}</p>}
      {asks ? <Markdown text={args.question} /> : <Arguments tool={tool} args={spelledOut(args)} />}
      {plan.value && <Markdown text={plan.value} />}
      {options.length > 0 && (
        <div class="buttons">
          {options.map((option) => (
            <button type="button" class="button option" disabled={off} onClick={() => respond({ result: option })}>
              {String(option)}
            </button>
          ))}
        </div>
      )}
      <ErrorMessage error={action.error ?? plan.error} />
      <div class="request-foot">
        <textarea
          class="field"
          rows={1}
          aria-label={t(field)}
          placeholder={t(field)}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <div class="buttons">
          {choices.map(([word, answer], index) => (
            <button
              key={word}
              type="button"
              class={index || kind === "uncertain" ? "button" : "button primary"}
              disabled={off || !answer}
              onClick={() => respond(answer!)}
            >
              {t(word)}
            </button>
          ))}
        </div>
      </div>
    </fieldset>
  );
}
