import type { Problem } from "../core/errors.ts";
import { isRecord } from "../core/json.ts";
import type { Answer, InputRequest } from "../core/permissions.ts";
import { refuse } from "../lib/check.ts";
import { clip } from "../lib/text.ts";
import { parseJson } from "./request-checks.ts";

const APPROVE = /^(approved?|yes|批准|同意)[.!。！]?$/i;
const DENY = /^(deny|denied|no|拒绝|不同意)[.!。！]?$/i;

export const needsDecision = ({ kind }: InputRequest): boolean => kind === "approval" || kind === "uncertain";

/** A decision in any of the forms that clients use; `undefined` if `value` is none of them. */
function decisionOf(value: unknown): Answer | undefined {
  if (typeof value === "boolean") return { decision: value ? "approve" : "deny" };
  if (typeof value === "string") {
    if (APPROVE.test(value.trim())) return { decision: "approve" };
    if (DENY.test(value.trim())) return { decision: "deny" };
    return value.trimStart().startsWith("{") ? decisionOf(parseJson(value)) : undefined;
  }
  if (!isRecord(value)) return undefined;
  const { decision, approved, remember, reason, args } = value;
  if (decision === "deny" || approved === false)
    return { decision: "deny", ...(typeof reason === "string" && { reason }) };
  if (decision !== "approve" && approved !== true) return undefined;
  return {
    decision: "approve",
    ...((remember === true || typeof remember === "string") && { remember }),
    ...(isRecord(args) && { args }),
  };
}

function denialOf(value: unknown): Answer | undefined {
  const answer = decisionOf(value);
  return answer && "decision" in answer && answer.decision === "deny" ? answer : undefined;
}

/** Reads a client's `value` as the answer to `request`; `undefined` if a decision is needed and `value` is not one. */
export function answerTo(request: InputRequest, value: unknown): Answer | undefined {
  if (request.kind === "authorization") return denialOf(value);
  const isResult = isRecord(value) && "result" in value && Object.keys(value).length === 1;
  if (isResult && request.kind !== "approval") return { result: value.result };
  if (needsDecision(request)) return decisionOf(value);
  return isRecord(value) && value.decision === "deny" ? decisionOf(value) : { result: value ?? "" };
}

/** Reads typed text as answers to the pending requests; `undefined` if it answers none of them. */
export function typedAnswers(pending: InputRequest[], text: string): Record<string, Answer> | undefined {
  const decision = decisionOf(text);
  const decisions = pending.filter(needsDecision);
  if (decision && decisions.length) {
    // A "yes" is for the requests that the user may approve. If there is none, the session refuses it and says why.
    const own = decisions.filter(({ by }) => !by);
    const approves = "decision" in decision && decision.decision === "approve";
    return Object.fromEntries((approves && own.length ? own : decisions).map(({ id }) => [id, decision]));
  }
  const signIns = pending.filter(({ kind }) => kind === "authorization");
  const denial = denialOf(text);
  if (denial && signIns.length) return Object.fromEntries(signIns.map(({ id }) => [id, denial]));
  const question = pending.find(({ kind }) => kind === "question");
  return question && { [question.id]: { result: text } };
}

export function describeRequest({ kind, tool, args, by }: InputRequest): string {
  const from = by ? ` from someone with the role ${by.join(" or ")}` : "";
  const call = `${tool} ${clip(JSON.stringify(args ?? {}), 4000)}`;
  switch (kind) {
    case "approval":
      return `Approval is needed${from} to run ${call}`;
    case "uncertain":
      return `This may already have happened, so approval is needed${from} to run it again: ${call}`;
    case "question":
      return typeof args?.question === "string" ? args.question : call;
    case "authorization":
      return `Open this link to sign in to ${args.server}, and the work goes on: ${args.url}`;
    case "external":
      return `The result of this call is needed: ${call}`;
  }
}

/** Describes the pending requests to a person, and says how to reply. */
export function describePending(pending: InputRequest[]): string {
  const how: string[] = [];
  if (pending.some((request) => needsDecision(request) && !request.by)) how.push('Reply "approve" or "deny".');
  else if (pending.some(needsDecision)) how.push('Reply "deny" to withdraw it.');
  return [...pending.map(describeRequest), ...how].join("\n");
}

/** Answers given by id. Throws `invalid_input` unless each fits a request that is pending. */
export function readAnswers(given: Record<string, unknown>, pending: InputRequest[]): Record<string, Answer> {
  const answers: Record<string, Answer> = {};
  const problems: Problem[] = [];
  for (const [id, value] of Object.entries(given)) {
    const request = pending.find((each) => each.id === id);
    const answer = request && answerTo(request, value);
    const unknown = `is not pending; these are: ${pending.map((each) => each.id).join(", ")}`;
    const choices = request?.kind === "authorization" ? '"deny", since only its link signs in' : '"approve" or "deny"';
    if (answer) answers[id] = answer;
    else problems.push({ path: ["answers", id], message: request ? `must be ${choices}` : unknown });
  }
  refuse("invalid_input", "The answers are wrong", problems);
  return answers;
}
