import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Answer, InputRequest, RemoteAgent } from "../../../src/client/index.ts";
import { SignInLink } from "../connections/sign-in-link.tsx";
import { hasFinePointer, restoreFocus, singleClick, submitOnEnter } from "../ui/browser.ts";
import { isApiError } from "../ui/errors.ts";
import { asJson, dateAndTime } from "../ui/format.ts";
import { useAction, useLoad, useSteady } from "../ui/hooks.ts";
import { t } from "../ui/language.ts";
import { Markdown } from "../ui/markdown.tsx";
import { ErrorMessage } from "../ui/parts.tsx";
import { Arguments } from "./arguments.tsx";
import { readPlan } from "./dock.tsx";
import { type FieldValues, fieldsOf, filledIn, QuestionFields } from "./question-fields.tsx";
import { choicesOf, formOf, formWithFields, parseArguments } from "./request-form.ts";

/** A card takes no click for this long after it appears or moves: such a click was meant for what was there before. */
const STEADY_MS = 600;

/** Spells out the characters that reorder text or have no width, so that what is read is what is approved. */
function spelledOut(args: InputRequest["args"]): InputRequest["args"] {
  const unseen = /[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/g;
  const code = (sign: string) => `<U+${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`;
  return JSON.parse(JSON.stringify(args).replace(unseen, code));
}

interface Props {
  agent: RemoteAgent;
  sessionId: string;
  request: InputRequest;
  /** Set if the reader holds one of the request's roles, and the session is another user's. */
  answerAsApprover?(answer: Answer): Promise<void>;
  /** Changes whenever the cards on the page do, since this one may then have moved. */
  lineup: string;
  /** A question's field takes the focus, unless the reader is writing elsewhere. */
  takesFocus?: boolean;
  /** `used` is false if the request had been answered elsewhere, or had ended. */
  onAnswered(used: boolean): void;
}

export function RequestCard({ agent, sessionId, request, answerAsApprover, lineup, takesFocus, onAnswered }: Props) {
  const { id, kind, tool, args, by, expiresAt, from } = request;
  const [edited, setEdited] = useState<string>();
  const [text, setText] = useState("");
  const [values, setValues] = useState<FieldValues>({});
  const [answered, setAnswered] = useState(false);
  const action = useAction();
  const session = agent.session(sessionId);
  const plan = useLoad(async () => tool === "plan_exit" && readPlan(agent, sessionId, await session.values()), [id]);
  const fields = fieldsOf(request);
  const form = fields ? formWithFields(filledIn(fields, values), text.trim()) : formOf(kind, text.trim());
  const { hint, field } = form;
  const choices = choicesOf(form, request, !!answerAsApprover, edited);
  const isOnlyAskedToWait = by && !answerAsApprover;
  const isSignIn = kind === "authorization";
  const asks = kind === "question" && typeof args.question === "string";
  const options: unknown[] = asks && Array.isArray(args.options) ? args.options : [];
  const off = action.busy || answered;

  const steady = useSteady(lineup, STEADY_MS);
  const answerField = useRef<HTMLTextAreaElement>(null);

  useLayoutEffect(() => {
    const isWriting = (document.activeElement as HTMLInputElement | null)?.value;
    if (takesFocus && kind === "question" && !fields && !isWriting && hasFinePointer()) answerField.current!.focus();
    return restoreFocus;
  }, []);

  const respond = (answer: Answer) =>
    action.run(async () => {
      const used = await (answerAsApprover?.(answer) ?? session.respond(id, answer)).then(
        () => true,
        (error) => (isApiError(error, "not_found") ? false : Promise.reject(error)),
      );
      setAnswered(true);
      onAnswered(used);
    });
  const answersWith = (answer: Answer | undefined) => ({
    disabled: off || !answer,
    "aria-disabled": !steady,
    onClick: singleClick(() => steady && respond(answer!)),
  });

  function giveFirstAnswer() {
    const [, answer] = choices[0]!;
    if (answer && !off) respond(answer);
  }

  return (
    <fieldset class="request" aria-label={`${t(kind)}: ${tool}`}>
      <div class="request-head">
        <i class="dot suspended" />
        <b>{t(kind)}</b>
        {!asks && <code>{tool}</code>}
      </div>
      {from && <p class="hint">{t("askedBy", from.label, from.task)}</p>}
      {hint && <p class="hint">{t(hint)}</p>}
      {isOnlyAskedToWait && <p class="hint">{t("waitsForRole", by.join(" / "))}</p>}
      {expiresAt !== undefined && <p class="hint">{t("expires", dateAndTime(expiresAt))}</p>}
      {isSignIn && <SignInLink args={args} />}
      {asks && <Markdown text={args.question} />}
      {fields && <QuestionFields fields={fields} values={values} onChange={setValues} />}
      {!asks && !isSignIn && <Arguments tool={tool} args={spelledOut(args)} />}
      {answerAsApprover && kind === "approval" && edited === undefined && (
        <div class="buttons">
          <button type="button" class="link" onClick={() => setEdited(asJson(args))}>
            {t("editArguments")}
          </button>
        </div>
      )}
      {edited !== undefined && (
        <label class="labelled">
          {t("argumentsAsJson")}
          <textarea
            class="field arguments-editor"
            rows={Math.min(12, edited.split("\n").length)}
            spellcheck={false}
            value={edited}
            onInput={(event) => setEdited(event.currentTarget.value)}
          />
          {!parseArguments(edited) && <small role="alert">{t("badArguments")}</small>}
        </label>
      )}
      {plan.value && <Markdown text={plan.value} />}
      {options.length > 0 && (
        <div class="buttons">
          {options.map((option) => (
            <button type="button" class="button option" {...answersWith({ result: option })}>
              {String(option)}
            </button>
          ))}
        </div>
      )}
      <ErrorMessage error={action.error ?? plan.error} />
      <div class="request-foot">
        <textarea
          ref={answerField}
          class="field"
          rows={1}
          aria-label={t(field)}
          placeholder={t(field)}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={kind === "question" && !fields ? submitOnEnter(giveFirstAnswer) : undefined}
        />
        <div class="buttons">
          {choices.map(([word, answer], index) => (
            <button
              key={word}
              type="button"
              class={index || kind === "uncertain" || isSignIn || isOnlyAskedToWait ? "button" : "button primary"}
              {...answersWith(answer)}
            >
              {t(word)}
            </button>
          ))}
        </div>
      </div>
    </fieldset>
  );
}
