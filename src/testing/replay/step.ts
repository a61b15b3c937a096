import { hasCode, messageOf } from "../../core/errors.ts";
import { type Message, textOf } from "../../core/message.ts";
import { type Model, ModelError, type ModelReply, type ModelRequest } from "../../core/model.ts";
import { publicValues } from "../../core/names.ts";
import type { Plugin } from "../../core/plugin.ts";
import { budgetLeft, isBudgetSpent } from "../../engine/budget.ts";
import { beforeStep } from "../../engine/context/before-step.ts";
import { enterEpoch, type TurnSetup } from "../../engine/context/prepare-turn.ts";
import { hasHook } from "../../engine/middleware.ts";
import { askModel } from "../../engine/model/ask-model.ts";
import type { Journal, Run } from "../../engine/run.ts";
import type { Fact, ReplyFact } from "../../session/facts.ts";
import { type Epoch, requestOf } from "../../session/model-context.ts";
import { compareRequests, type Finding } from "./difference.ts";
import type { FactOf, Tape } from "./log-cursor.ts";
import { type Stage, UNRECORDED } from "./replay-agent.ts";

export interface Scene {
  stage: Stage;
  run: Run;
  setup: TurnSetup;
  /** Why today's system prompt and tools cannot be held against the recorded ones. */
  excuse: string | undefined;
}

/** A middleware that asks again until it likes the answer would never stop, since it always gets the same one. */
export const MOST_CALLS = 20;

const BEFORE_A_REPLY = new Set(["reference", "epoch", "context", "closing", "usage", "values", "custom"]);

/** Where the reply is, if all that comes before it is the making of its request. */
export function replyAhead({ facts, position }: Tape): number | undefined {
  let at = position;
  while (at < facts.length && BEFORE_A_REPLY.has(facts[at]!.type)) at++;
  return facts[at]?.type === "reply" ? at : undefined;
}

const nextRequest = ({ context, control }: Journal) => requestOf(context, control.turn!.closing !== undefined);

function modelReplyOf({ message, finishReason }: ReplyFact): ModelReply {
  const toolCalls = message.toolCalls?.map(({ name, args }) => ({ name, arguments: JSON.stringify(args) }));
  return { text: message.content, thinking: message.thinking, toolCalls, finishReason };
}

/** What a plugin restores after compaction may come from a file, so it is data, like a context source's text. */
function restoring(plugin: Plugin, recorded: () => Message[] | undefined): Plugin {
  if (!plugin.afterCompaction) return plugin;
  const afterCompaction = () => {
    const found = recorded()?.find((each) => each.role === "user" && each.reference === `${plugin.name} (restored)`);
    return found && textOf(found.content).split("\n").slice(1, -1).join("\n");
  };
  return Object.create(plugin, { afterCompaction: { value: afterCompaction } });
}

interface Today {
  /** As the log would have it, and as the model would get it after middleware. */
  logged?: ModelRequest;
  sent?: ModelRequest;
  error?: unknown;
  /** It rests on the reply to a plain model call, and that was no summary. */
  guessed: boolean;
}

/** The engine's own step, with the recorded reference material, summaries and refusals of the provider. */
async function makeRequest(
  { stage, run, setup }: Scene,
  epoch: Epoch,
  facts: Fact[],
  reply: ReplyFact,
): Promise<Today> {
  const { tape, aside } = stage;
  const { journal } = run;
  const contexts = facts.filter((fact) => fact.type === "context");
  const refusals = contexts.filter(({ overflow, compaction }) => overflow || !compaction);
  const today: Today = { guessed: false };
  let accounted = aside.calls;
  let calls = 0;

  const model: Model = {
    ...setup.models[0]!,
    async generate(request) {
      const refusal = refusals.shift();
      if (refusal) throw new ModelError(refusal.overflow ? "overflow" : "image", "the provider refused this request");
      if (++calls > MOST_CALLS) throw new Error("a middleware calls the model again and again");
      today.logged ??= nextRequest(journal);
      today.sent ??= request;
      return modelReplyOf(reply);
    },
  };

  function intercept(fact: Fact): Fact {
    if (fact.type === "reply") today.logged ??= nextRequest(journal);
    if (fact.type !== "context") return fact;
    accounted = aside.calls;
    const recorded = contexts.shift()?.messages ?? [];
    const known = (message: Message, at: number) =>
      (textOf(message.content).includes(UNRECORDED) && recorded[at]) || message;
    return { ...fact, messages: fact.messages.map(known) };
  }

  const plugins = run.definition.plugins.map((plugin) => restoring(plugin, () => contexts[0]?.messages));
  const own: Run = { ...run, definition: { ...run.definition, plugins } };
  const ownSetup: TurnSetup = { ...setup, epoch, models: [model] };
  const sources = new Set(["output", ...setup.sources.map(({ name }) => name)]);

  async function step(): Promise<void> {
    for (const fact of facts)
      if (fact.type === "reference" && sources.has(fact.message.reference)) journal.append(fact);
    enterEpoch(own, ownSetup);
    await beforeStep(own, ownSetup, "step");
    const { closing, iters } = journal.control.turn!;
    if (!closing && iters >= setup.maxIters)
      journal.append({ type: "closing", reason: "max_iters", maxIters: setup.maxIters, currentIter: iters });
    await askModel(own, ownSetup);
  }

  aside.fails =
    !contexts.length &&
    facts.some((fact) => fact.type === "values" && publicValues(fact.values)["compaction.postponed"]);
  await tape.attempt(step, intercept).catch((error) => {
    today.error = error;
  });
  aside.fails = false;
  return { ...today, guessed: aside.calls > accounted };
}

async function judge({ stage, run }: Scene, today: Today, { rewritten }: ReplyFact): Promise<Finding | undefined> {
  const { logged, sent, error } = today;
  const recorded = nextRequest(run.journal);
  if (!logged) {
    const summary = hasCode(error, "model_error")
      ? "the provider refused this request, and today nothing mends it."
      : `today the turn fails: ${messageOf(error)}`;
    return { part: "flow", summary };
  }
  if (!rewritten) {
    if (sent) return compareRequests(recorded, sent);
    return { part: "flow", summary: "today a middleware answers in the model's place." };
  }
  const { middleware } = run.definition;
  if (!hasHook(middleware, "onReasoning") && !hasHook(middleware, "onModelCall"))
    return { part: "flow", summary: "a middleware rewrote or answered this request, and today none does." };
  stage.notes.add("A middleware rewrote or answered some requests, which are compared as they were before it.");
  return compareRequests(recorded, logged);
}

/** Has today's code make the request that the reply at `at` answered, and if it is the same plays on past the reply. */
export async function replayStep(scene: Scene, at: number): Promise<Finding | undefined> {
  const { stage, run, setup, excuse } = scene;
  const { tape, notes } = stage;
  if (isBudgetSpent(budgetLeft(run)))
    return { part: "flow", summary: "today the budget is spent before this request." };
  const facts = tape.facts.slice(tape.position, at);
  const reply = tape.facts[at] as ReplyFact;
  const { system, tools, model } =
    facts.findLast((fact): fact is FactOf<"epoch"> => fact.type === "epoch") ??
    run.journal.context.epoch ??
    setup.epoch;
  if (model !== setup.epoch.model) notes.add(`It was recorded on ${model}, and today's model is ${setup.epoch.model}.`);
  const excused = excuse && (await compareRequests({ system, tools, messages: [] }, { ...setup.epoch, messages: [] }));
  if (excused) notes.add(excuse);

  const today = await makeRequest(scene, excused ? { system, tools, model } : { ...setup.epoch, model }, facts, reply);
  tape.playTo(at);
  const found = await judge(scene, today, reply);
  if (found && !today.guessed) return found;
  if (found) notes.add("A hook asks a model, whose reply is not recorded, so some requests are taken as they were.");
  // Values that were set after the reply are this step's, and not the next one's.
  const ownValues = tape.facts[at + 1]?.type === "values" && tape.entryAt(at + 1) === tape.entryAt(at);
  tape.playTo(at + (ownValues ? 2 : 1));
  return undefined;
}
