// The answers that a request's card offers.
import type { Answer, InputRequest } from "../../../src/client/index.ts";
import { isRecord } from "../../../src/core/json.ts";
import { parseExactJson } from "../../../src/lib/exact-json.ts";
import { asJson } from "../ui/format.ts";
import type { Word } from "../ui/language.ts";
import type { FieldValues } from "./question-fields.tsx";

/** An object or a list is sent as JSON. Anything else stays text, so that "007" keeps its zeros. */
function resultOf(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? parseExactJson(text) : text;
  } catch {
    return text;
  }
}

interface Form {
  hint?: Word;
  field: Word;
  /** The first is the default. One is disabled while its answer is `undefined`. */
  choices: [Word, Answer | undefined][];
}

export function formOf(kind: InputRequest["kind"], text: string): Form {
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
    case "authorization":
      return { field: "reason", choices: [["decline", deny]] };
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

/** A question with fields of its own. The text box then holds the reason for declining. */
export function formWithFields(result: FieldValues | undefined, text: string): Form {
  return {
    field: "reason",
    choices: [
      ["answer", result && { result }],
      ["decline", { decision: "deny", reason: text || undefined }],
    ],
  };
}

export function parseArguments(text: string): InputRequest["args"] | undefined {
  try {
    const value = parseExactJson(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A request with `by` is never remembered, and the session's user may only deny it. `edited` is the approver's JSON. */
export function choicesOf(form: Form, request: InputRequest, isApprover: boolean, edited?: string): Form["choices"] {
  if (!request.by) return form.choices;
  const denial = form.choices.at(-1)!;
  if (!isApprover) return [denial];
  if (edited === undefined || edited === asJson(request.args))
    return form.choices.filter(([word]) => word !== "always");
  const args = parseArguments(edited);
  return [["approveChanged", args && { decision: "approve", args }], denial];
}
