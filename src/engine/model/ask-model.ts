import { hasCode } from "../../core/errors.ts";
import type { AssistantMessage, Message } from "../../core/message.ts";
import { type FinishReason, type Model, ModelError, type ModelRequest } from "../../core/model.ts";
import { addUsage, noUsage, type Usage } from "../../core/usage.ts";
import { refuse } from "../../lib/check.ts";
import type { ReplyFact, Target } from "../../session/facts.ts";
import { repairHistory } from "../../session/history.ts";
import { checkMessage, instructionsIn } from "../../session/input.ts";
import { requestOf } from "../../session/model-context.ts";
import { beforeStep, dropImages } from "../context/before-step.ts";
import type { Setup } from "../context/prepare-turn.ts";
import { hasHook, runMiddleware } from "../middleware.ts";
import type { Run } from "../run.ts";
import { callModels } from "./model-call.ts";
import { withdrawRefused } from "./refused-input.ts";
import { acceptMessage, messageOfReply, targetOf } from "./reply.ts";
import { createStream, type Stream } from "./stream.ts";

const MOST_REMEDIES = 4;

/** What the model calls of one step have done so far. Middleware may make none, or several. */
interface Tally {
  attempts: number;
  answers: number;
  stream?: Stream;
  model?: Model;
  /** Why the last attempt failed, when the step has had to begin again. */
  failure?: string;
  finishReason?: FinishReason;
  usage: Usage;
  rewritten: boolean;
  issued: Set<string>;
  unreadable: Map<string, string>;
}

const sameItems = (a: readonly unknown[], b: readonly unknown[]) =>
  a === b || (a.length === b.length && a.every((item, index) => item === b[index]));

/** The logged request if that is what middleware passed on; else theirs, made acceptable. */
function settleRequest(logged: ModelRequest, passed: ModelRequest): ModelRequest {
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
  const messages = passed.messages.flatMap((each) =>
    (each.role as string) === "system" ? [] : [each.content == null ? { ...each, content: "" } : each],
  );
  return { ...passed, system, tools, messages: repairHistory(messages) };
}

async function askModel(
  run: Run,
  setup: Setup,
  models: Model[],
  request: ModelRequest,
  tally: Tally,
): Promise<AssistantMessage> {
  const { journal, services } = run;
  run.values.commit();
  await journal.flush();
  const closing = journal.control.turn!.closing !== undefined;
  const shows = (name: string) => !closing && !setup.tools.get(name)?.redirect;

  const { reply, usage } = await callModels(models, request, {
    world: services.world,
    logger: services.logger,
    retry: run.definition.retry,
    signal: run.signal,
    mendable: ({ kind }) => kind === "overflow" || kind === "image",
    onAttempt(model, failure) {
      const stream = createStream({ unique: services.world.unique, live: journal.live, shows });
      const reason = failure ?? tally.failure ?? "a middleware called the model again";
      if (tally.attempts++) journal.live({ type: "model_retry", id: stream.id, attempt: tally.attempts, reason });
      else journal.live({ type: "model_call_start", id: stream.id, model: model.id });
      tally.stream = stream;
      tally.model = model;
      return stream.push;
    },
  });
  tally.answers++;
  tally.usage = addUsage(tally.usage, usage);
  tally.finishReason = reply.finishReason;
  const message = messageOfReply(reply, tally.stream!.callId, tally.unreadable);
  for (const { id } of message.toolCalls ?? []) tally.issued.add(id);
  return message;
}

async function askThroughMiddleware(run: Run, setup: Setup, models: Model[], tally: Tally): Promise<AssistantMessage> {
  const { middleware } = run.definition;
  const turn = run.journal.control.turn!;
  const logged = requestOf(run.journal.context, turn.closing !== undefined);
  if (!hasHook(middleware, "onReasoning") && !hasHook(middleware, "onModelCall")) {
    return askModel(run, setup, models, logged, tally);
  }

  const call = (passed: ModelRequest): Promise<Message> => {
    const request = settleRequest(logged, passed);
    tally.rewritten = request !== logged;
    return askModel(run, setup, models, request, tally);
  };
  const step = { iter: turn.iters + 1, messages: logged.messages.slice() };
  const message = await runMiddleware(middleware, "onReasoning", step, run.ctx, ({ messages }) =>
    runMiddleware(middleware, "onModelCall", { ...logged, tools: logged.tools.slice(), messages }, run.ctx, call),
  );
  return acceptMessage(message, tally.issued, () => `call_${run.services.world.unique()}`);
}

/** Answers a request that is too long by compaction, and a refused image by leaving it out; failing that, by the next model. */
async function askWithRemedies(run: Run, setup: Setup, tally: Tally): Promise<AssistantMessage> {
  let models = setup.models;
  for (let remedies = 0; ; remedies++) {
    try {
      return await askThroughMiddleware(run, setup, models, tally);
    } catch (error) {
      const cause = hasCode(error, "model_error") ? error.cause : undefined;
      if (!(cause instanceof ModelError)) throw error;
      tally.failure = cause.message;
      const mendable = cause.kind === "overflow" || cause.kind === "image";
      const mended =
        mendable &&
        remedies < MOST_REMEDIES &&
        (cause.kind === "image" ? dropImages(run, setup, remedies > 0) : await beforeStep(run, setup, "overflow"));
      const failed = models.indexOf(tally.model!);
      models = models.slice(Math.max(0, failed) + (mended ? 0 : 1));
      if (mendable && models.length) continue;
      if (!withdrawRefused(run, setup, cause)) throw error;
      models = setup.models;
    }
  }
}

function replyFact(run: Run, setup: Setup, message: AssistantMessage, tally: Tally): ReplyFact {
  const calls = message.toolCalls ?? [];
  const reported = tally.finishReason;
  const fact: ReplyFact = {
    type: "reply",
    id: tally.stream?.id ?? run.services.world.unique(),
    model: (tally.model ?? setup.models[0]!).id,
    message,
    usage: tally.usage,
    finishReason: reported === "length" || reported === "refusal" ? reported : calls.length ? "tool_calls" : "stop",
  };
  if (tally.rewritten || tally.answers !== 1) fact.rewritten = true;
  if (tally.unreadable.size) fact.unreadable = Object.fromEntries(tally.unreadable);
  for (const call of calls) {
    const target: Target | undefined = targetOf(call, setup.tools);
    if (target) fact.targets = { ...fact.targets, [call.id]: target };
  }
  return fact;
}

/** One step of the model: builds the request, gets the reply, and appends it. */
export async function reason(run: Run, setup: Setup): Promise<void> {
  const tally: Tally = {
    attempts: 0,
    answers: 0,
    usage: noUsage,
    rewritten: false,
    issued: new Set(),
    unreadable: new Map(),
  };
  let message: AssistantMessage;
  try {
    message = await askWithRemedies(run, setup, tally);
  } catch (error) {
    // A middleware may throw after the model has answered, and those tokens were paid for.
    if (tally.answers && !run.signal.aborted) run.journal.append({ type: "usage", usage: tally.usage, ofTurn: true });
    throw error;
  }
  if (run.journal.control.turn!.closing && message.toolCalls) {
    const { toolCalls: _dropped, replay: _ofTheCalls, ...answer } = message;
    message = answer;
  }
  tally.stream?.close({ text: message.content, thinking: message.thinking });
  run.journal.append(replyFact(run, setup, message, tally));
  run.values.commit();
}
