import { hasCode } from "../../core/errors.ts";
import type { AssistantMessage, Message } from "../../core/message.ts";
import { type FinishReason, type Model, ModelError, type ModelRequest } from "../../core/model.ts";
import { addUsage, noUsage, type Usage } from "../../core/usage.ts";
import { refuse } from "../../lib/check.ts";
import { sameItems } from "../../lib/same-items.ts";
import type { ReplyFact, Target } from "../../session/facts.ts";
import { repairHistory } from "../../session/history.ts";
import { checkMessage, instructionsIn } from "../../session/input.ts";
import { requestOf } from "../../session/model-context.ts";
import { beforeStep, dropImages } from "../context/before-step.ts";
import type { TurnSetup } from "../context/prepare-turn.ts";
import { hasHook, runMiddleware } from "../middleware.ts";
import type { Run } from "../run.ts";
import { reviewCalls } from "../tools/review-calls.ts";
import { guardOutput } from "./guard-output.ts";
import { callModels } from "./model-call.ts";
import { removeRefusedMessages } from "./refused-input.ts";
import { acceptMiddlewareMessage, resolveRedirect, toAssistantMessage } from "./reply.ts";
import { createReplyStream, type ReplyStream } from "./stream.ts";

const MAX_RECOVERIES = 4;
/** With `onOutput`, this stands in for the parser's reason, which quotes words that no hook has checked. */
const UNREADABLE = "they are not a complete, valid JSON object";
const CALL_AT_CLOSING =
  "The turn had to end, but the model called a tool instead of answering. The call was not run, and the reply's text " +
  "may be empty. If the turn stopped with max_iters, raise maxIters.";

/** What the model calls of one step have done so far. Middleware may make none, or several. */
interface StepState {
  attempts: number;
  replies: number;
  stream?: ReplyStream;
  model?: Model;
  /** Why the last attempt failed, when the step has had to begin again. */
  failure?: string;
  finishReason?: FinishReason;
  /** Includes `discarded`. */
  usage: Usage;
  /** The usage of replies that were not used. */
  discarded?: Usage;
  /** A middleware changed the request. */
  rewritten: boolean;
  issuedCallIds: Set<string>;
  /** By call id: why its arguments could not be parsed. */
  unreadable: Map<string, string>;
}

/** The engine can fix a request that is too long, or that holds an image which the provider refuses. */
const isRecoverable = ({ kind }: ModelError) => kind === "overflow" || kind === "image";

/** Returns `logged` if middleware changed nothing. Otherwise checks the changed request, and repairs its history. */
function acceptMiddlewareRequest(logged: ModelRequest, passed: ModelRequest): ModelRequest {
  const sameMessages = sameItems(passed.messages, logged.messages);
  const sameTools = sameItems(passed.tools, logged.tools);
  if (sameMessages && sameTools && passed.system === logged.system && passed.toolChoice === logged.toolChoice)
    return logged;
  const tools = sameTools ? logged.tools : passed.tools;
  if (sameMessages) return { ...passed, tools, messages: logged.messages };

  const known = new Set(logged.messages);
  const problems = passed.messages.flatMap((each, index) =>
    known.has(each) ? [] : checkMessage(each, ["messages", index]),
  );
  refuse("turn_failed", "A middleware passed on messages that cannot be used", problems);
  // Code written for other libraries adds to the system prompt with a message.
  const system = [passed.system, ...instructionsIn(passed.messages)].filter(Boolean).join("\n\n");
  const messages = passed.messages
    .filter((each) => (each.role as string) !== "system")
    .map((each) => (each.content == null ? { ...each, content: "" } : each));
  return { ...passed, system, tools, messages: repairHistory(messages) };
}

async function sendRequest(
  run: Run,
  setup: TurnSetup,
  models: Model[],
  request: ModelRequest,
  state: StepState,
): Promise<AssistantMessage> {
  const { journal, services } = run;
  run.values.commit();
  await journal.flush();
  const closing = journal.control.turn!.closing !== undefined;
  const shows = (name: string) => !closing && !setup.tools.get(name)?.redirect;
  // A guarded reply sends no deltas. Its commit gives listeners the checked text.
  const live = hasHook(run.definition.middleware, "onOutput") ? () => {} : journal.live;

  const { reply, usage } = await callModels(models, request, {
    world: services.world,
    logger: services.logger,
    reportCorrection: services.reportCorrection,
    retry: run.definition.retry,
    signal: run.signal,
    session: JSON.stringify([run.userId, run.sessionId]),
    countCall: journal.countCall,
    isDeferred: (name) => setup.hidden.has(name),
    isRecoverable,
    needsAnswer: true,
    onDiscard(spent) {
      state.usage = addUsage(state.usage, spent);
      state.discarded = addUsage(state.discarded ?? noUsage, spent);
      // An interrupted turn stops before `askModel` hears of it.
      if (run.signal.aborted) journal.append({ type: "usage", usage: state.usage, ofTurn: true });
    },
    onAttempt(model, failure) {
      const stream = createReplyStream({ unique: services.world.unique, live, shows });
      const reason = failure ?? state.failure ?? "a middleware called the model again";
      state.attempts++;
      if (state.attempts > 1) journal.live({ type: "model_retry", id: stream.id, attempt: state.attempts, reason });
      else journal.live({ type: "model_call_start", id: stream.id, model: model.id });
      state.stream = stream;
      state.model = model;
      return stream.push;
    },
  });
  state.replies++;
  state.usage = addUsage(state.usage, usage);
  state.finishReason = reply.finishReason;
  const message = toAssistantMessage(reply, state.stream!.callId, state.unreadable);
  for (const { id } of message.toolCalls ?? []) state.issuedCallIds.add(id);
  return message;
}

async function sendThroughMiddleware(
  run: Run,
  setup: TurnSetup,
  models: Model[],
  state: StepState,
): Promise<AssistantMessage> {
  const { middleware } = run.definition;
  const turn = run.journal.control.turn!;
  const logged = requestOf(run.journal.context, turn.closing !== undefined);
  if (!hasHook(middleware, "onReasoning") && !hasHook(middleware, "onModelCall")) {
    return sendRequest(run, setup, models, logged, state);
  }

  const call = (passed: ModelRequest): Promise<Message> => {
    const request = acceptMiddlewareRequest(logged, passed);
    state.rewritten = request !== logged;
    return sendRequest(run, setup, models, request, state);
  };
  const step = { iter: turn.iters + 1, messages: logged.messages.slice() };
  const message = await runMiddleware(middleware, "onReasoning", step, run.ctx, ({ messages }) =>
    runMiddleware(middleware, "onModelCall", { ...logged, tools: logged.tools.slice(), messages }, run.ctx, call),
  );
  return acceptMiddlewareMessage(message, state.issuedCallIds, () => `call_${run.services.world.unique()}`);
}

/**
 * Compacts a request that is too long, and leaves out an image that is refused. If that does not help, tries the next
 * model. The last resort is to remove earlier messages that the provider refuses.
 */
async function sendWithRecovery(run: Run, setup: TurnSetup, state: StepState): Promise<AssistantMessage> {
  let models = setup.models;
  for (let recoveries = 0; ; recoveries++) {
    try {
      return await sendThroughMiddleware(run, setup, models, state);
    } catch (error) {
      const cause = hasCode(error, "model_error") ? error.cause : undefined;
      if (!(cause instanceof ModelError)) throw error;
      state.failure = cause.message;
      let recovered = false;
      if (isRecoverable(cause) && recoveries < MAX_RECOVERIES) {
        recovered =
          cause.kind === "image" ? dropImages(run, setup, recoveries > 0) : await beforeStep(run, setup, "overflow");
      }
      const failedIndex = Math.max(0, models.indexOf(state.model!));
      models = models.slice(recovered ? failedIndex : failedIndex + 1);
      if (isRecoverable(cause) && models.length) continue;
      if (!removeRefusedMessages(run, setup, cause)) throw error;
      models = setup.models;
    }
  }
}

function finishReasonOf(message: AssistantMessage, reported: FinishReason | undefined): FinishReason {
  if (reported === "length" || reported === "refusal") return reported;
  return message.toolCalls?.length ? "tool_calls" : "stop";
}

function toReplyFact(run: Run, setup: TurnSetup, message: AssistantMessage, state: StepState): ReplyFact {
  const calls = message.toolCalls ?? [];
  const fact: ReplyFact = {
    type: "reply",
    id: state.stream?.id ?? run.services.world.unique(),
    model: (state.model ?? setup.models[0]!).id,
    message,
    usage: state.usage,
    finishReason: finishReasonOf(message, state.finishReason),
  };
  if (state.rewritten || state.replies !== 1) fact.rewritten = true;
  if (state.discarded) fact.retried = true;
  if (state.unreadable.size) fact.unreadable = Object.fromEntries(state.unreadable);
  for (const call of calls) {
    const target: Target | undefined = resolveRedirect(call, setup.tools);
    if (target) fact.targets = { ...fact.targets, [call.id]: target };
  }
  return fact;
}

/** Builds the step's request, gets the model's reply, and appends it to the journal. */
export async function askModel(run: Run, setup: TurnSetup): Promise<void> {
  const state: StepState = {
    attempts: 0,
    replies: 0,
    usage: noUsage,
    rewritten: false,
    issuedCallIds: new Set(),
    unreadable: new Map(),
  };
  let message: AssistantMessage;
  try {
    message = await sendWithRecovery(run, setup, state);
    if (hasHook(run.definition.middleware, "onOutput")) {
      message = await guardOutput(run, message);
      for (const callId of state.unreadable.keys()) state.unreadable.set(callId, UNREADABLE);
    }
  } catch (error) {
    // Discarded replies were paid for, and so was one after which a middleware threw.
    const wasPaidFor = state.replies > 0 || state.discarded !== undefined;
    if (wasPaidFor && !run.signal.aborted) run.journal.append({ type: "usage", usage: state.usage, ofTurn: true });
    throw error;
  }
  if (run.journal.control.turn!.closing && message.toolCalls) {
    // The closing call may use no tool. The provider's signature covers the calls, so it is dropped with them.
    const { toolCalls: _dropped, replay: _signature, ...answer } = message;
    message = answer;
    const model = (state.model ?? setup.models[0]!).id;
    run.services.reportCorrection({ model, kind: "call_at_closing", message: CALL_AT_CLOSING });
  }
  state.stream?.close({ text: message.content, thinking: message.thinking });
  const fact = toReplyFact(run, setup, message, state);
  if (message.toolCalls) await reviewCalls(run, setup.tools, fact);
  run.journal.append(fact);
  run.values.commit();
}
