import { setTimeout as sleep } from "node:timers/promises";
import { type Answer, BelayError, isRecord, MidCallQuestion, type ToolContext, toJson } from "../../kit.ts";
import type { CallOutcome } from "./calls.ts";
import { type Elicitation, toElicitResult, toQuestion } from "./elicitation.ts";

const MAX_ROUNDS = 20;
/** The pause before asking again a server that wants no input, only time. */
const ROUND_PAUSE_MS = 250;

/** One request to a server, with every question that the server asks before it answers. */
export interface Exchange {
  server: string;
  /** Sends the request, with `more` among its parameters. */
  send(more: Record<string, unknown>, ctx: ToolContext): Promise<CallOutcome>;
  /** Gives the tool's value for the server's result. */
  finish(result: Record<string, unknown>): unknown;
  redact(text: string): string;
  onLost(reason: string): void;
}

/** What a server of 2026-07-28 wants before it is asked again. It is stored with the question. */
interface Round {
  number: number;
  inputRequests: Record<string, { method?: string; params?: Partial<Elicitation> }>;
  inputResponses: Record<string, unknown>;
  requestState?: string;
}

/** A question that an older server asks while it keeps the call open. */
function askWhileHeld(exchange: Exchange, open: CallOutcome & { kind: "asks" }, isRepeat = false): MidCallQuestion {
  async function resume(answer: Answer, ctx: ToolContext): Promise<unknown> {
    const result = toElicitResult(answer, open.elicitation);
    return result ? settle(exchange, await open.reply(result, ctx)) : askWhileHeld(exchange, open, true);
  }
  const held = { resume, abandon: open.abandon };
  return new MidCallQuestion(toQuestion(open.elicitation, isRepeat, exchange.redact), { held });
}

function settle(exchange: Exchange, outcome: CallOutcome): unknown {
  switch (outcome.kind) {
    case "answered":
      return exchange.finish(outcome.result);
    case "asks":
      return askWhileHeld(exchange, outcome);
    case "refused":
    case "unauthorized":
    case "lacksScope":
      throw new Error(outcome.reason);
    case "unsent":
      throw new Error(`The MCP server ${exchange.server} did not take the call: ${outcome.reason}`);
    case "lost":
      exchange.onLost(outcome.reason);
      throw new BelayError(
        "outcome_unknown",
        `The MCP server ${exchange.server} was lost during this call, so the outcome is unknown: it may have happened. ` +
          `Check before you repeat it. (${outcome.reason})`,
      );
  }
}

/** Puts `answer` in the round's first open request. Returns the next question, if there is one. */
function nextQuestion({ server, redact }: Exchange, round: Round, answer?: Answer): MidCallQuestion | undefined {
  let unused = answer;
  for (const [key, { method, params }] of Object.entries(round.inputRequests)) {
    if (Object.hasOwn(round.inputResponses, key)) continue;
    if (method !== "elicitation/create")
      throw new Error(`The MCP server ${server} needs ${method}, which is not supported.`);
    const elicitation = params as Elicitation;
    const isForm = isRecord(params?.requestedSchema);
    const response = isForm ? unused && toElicitResult(unused, elicitation) : { action: "decline" };
    if (!response)
      return new MidCallQuestion(toQuestion(elicitation, unused !== undefined, redact), { state: toJson(round) });
    round.inputResponses = { ...round.inputResponses, [key]: response };
    if (isForm) unused = undefined;
  }
  return undefined;
}

/** Runs the exchange as a tool's `run`, until the server answers or a person must. */
export async function runExchange(exchange: Exchange, ctx: ToolContext): Promise<unknown> {
  const stored = ctx.midCallAnswer?.state as Round | undefined;
  let round = stored && { ...stored };
  let question = round && nextQuestion(exchange, round, ctx.midCallAnswer?.answer);
  while (!question) {
    const hasResponses = round && Object.keys(round.inputResponses).length > 0;
    if (round && !hasResponses) await sleep(ROUND_PAUSE_MS, undefined, { signal: ctx.signal });
    const more = {
      inputResponses: hasResponses ? round?.inputResponses : undefined,
      requestState: round?.requestState,
    };
    const outcome = await exchange.send(round ? more : {}, ctx);
    if (outcome.kind !== "answered" || outcome.result.resultType !== "input_required") return settle(exchange, outcome);

    const number = (round?.number ?? 0) + 1;
    if (number > MAX_ROUNDS)
      throw new Error(`The MCP server ${exchange.server} still wanted input after ${MAX_ROUNDS} rounds.`);
    const { inputRequests = {}, requestState } = outcome.result as Partial<Round>;
    round = { number, inputRequests, inputResponses: {}, requestState };
    question = nextQuestion(exchange, round);
  }
  return question;
}
