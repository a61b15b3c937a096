import { hasCode, messageOf } from "../../core/errors.ts";
import { type Message, referenceNameOf, textOf } from "../../core/message.ts";
import { type Model, ModelError, type ModelReply, type ModelRequest } from "../../core/model.ts";
import { publicValues } from "../../core/names.ts";
import type { Plugin } from "../../core/plugin.ts";
import { budgetLeft, isBudgetSpent } from "../../engine/budget.ts";
import { beforeStep, restoredReferenceName } from "../../engine/context/before-step.ts";
import { enterEpoch, type TurnSetup } from "../../engine/context/prepare-turn.ts";
import { isFromSource, noteLeftovers } from "../../engine/context/references.ts";
import { hasHook } from "../../engine/middleware.ts";
import { askModel } from "../../engine/model/ask-model.ts";
import type { Journal, Run } from "../../engine/run.ts";
import type { Fact, ReplyFact } from "../../session/facts.ts";
import { type Epoch, requestOf } from "../../session/model-context.ts";
import { compareRequests, type Mismatch } from "./difference.ts";
import type { FactOf, LogCursor } from "./log-cursor.ts";
import { isFromOlderRelease, OLDER_RELEASE_NOTE, withoutOwnReferences, withRecordedBuiltIns } from "./older-release.ts";
import { type ReplayAgent, UNRECORDED } from "./replay-agent.ts";

export interface ReplayedRun {
  agent: ReplayAgent;
  run: Run;
  setup: TurnSetup;
  /** If set, the note that says why today's system prompt and tools cannot be compared with the recorded ones. */
  skipPromptReason: string | undefined;
}

/** A middleware that asks again until it likes the answer would never stop, since it always gets the same one. */
export const MAX_CALLS = 20;

const BEFORE_A_REPLY = new Set(["reference", "epoch", "context", "closing", "usage", "values", "custom"]);

/** The position of the next reply, if the facts before it only build its request. */
export function nextReplyPosition({ facts, position }: LogCursor): number | undefined {
  let at = position;
  while (at < facts.length && BEFORE_A_REPLY.has(facts[at]!.type)) at++;
  return facts[at]?.type === "reply" ? at : undefined;
}

const nextRequest = ({ context, control }: Journal) => requestOf(context, control.turn!.closing !== undefined);

function modelReplyOf({ message, finishReason }: ReplyFact): ModelReply {
  const toolCalls = message.toolCalls?.map(({ name, args }) => ({ name, arguments: JSON.stringify(args) }));
  return { text: message.content, thinking: message.thinking, toolCalls, finishReason };
}

const findReference = (messages: Message[], name: string) =>
  messages.find((message) => message.role === "user" && message.reference === name);

/**
 * What a plugin restores after compaction may come from a file, so it is taken from the recording. The hook returns a
 * placeholder, which `recordedVersionOf` replaces.
 */
function withRestorePlaceholder(plugin: Plugin, recorded: () => Message[]): Plugin {
  if (!plugin.afterCompaction) return plugin;
  const afterCompaction = () =>
    findReference(recorded(), restoredReferenceName(plugin.name)) ? UNRECORDED : undefined;
  return Object.create(plugin, { afterCompaction: { value: afterCompaction } });
}

/** The recorded message for one that holds a placeholder: the reference of the same name, or the one at its index. */
function recordedVersionOf(message: Message, index: number, recorded: Message[]): Message {
  if (!textOf(message.content).includes(UNRECORDED)) return message;
  const name = referenceNameOf(message);
  const sameReference = name ? findReference(recorded, name) : undefined;
  return sameReference ?? recorded[index] ?? message;
}

interface TodaysRequest {
  /** The request before middleware (`logged`), and after it (`sent`). */
  logged?: ModelRequest;
  sent?: ModelRequest;
  error?: unknown;
  /** The request may depend on the reply to a side call, other than a summary. */
  usedSideCall: boolean;
}

/** Runs the engine's own step, with the recorded reference material, summaries and refusals of the provider. */
async function makeRequest(
  { agent, run, setup }: ReplayedRun,
  epoch: Epoch,
  facts: Fact[],
  reply: ReplyFact,
): Promise<TodaysRequest> {
  const { cursor, sideCalls } = agent;
  const { journal } = run;
  const contexts = facts.filter((fact) => fact.type === "context");
  const refusals = contexts.filter(({ overflow, compaction }) => overflow || !compaction);
  const today: TodaysRequest = { usedSideCall: false };
  let sideCallsExplained = sideCalls.calls;
  let calls = 0;

  const model: Model = {
    ...setup.models[0]!,
    async generate(request) {
      const refusal = refusals.shift();
      if (refusal) throw new ModelError(refusal.overflow ? "overflow" : "image", "the provider refused this request");
      if (++calls > MAX_CALLS) throw new Error("a middleware calls the model again and again");
      today.logged ??= nextRequest(journal);
      today.sent ??= request;
      return modelReplyOf(reply);
    },
  };

  function intercept(fact: Fact): Fact {
    if (fact.type === "reply") today.logged ??= nextRequest(journal);
    if (fact.type !== "context") return fact;
    sideCallsExplained = sideCalls.calls;
    const recorded = contexts.shift()?.messages ?? [];
    return { ...fact, messages: fact.messages.map((message, index) => recordedVersionOf(message, index, recorded)) };
  }

  const plugins = run.definition.plugins.map((plugin) =>
    withRestorePlaceholder(plugin, () => contexts[0]?.messages ?? []),
  );
  const replayRun: Run = { ...run, definition: { ...run.definition, plugins } };
  const replaySetup: TurnSetup = { ...setup, epoch, models: [model] };
  const isRecorded = (name: string) => name === "output" || setup.sources.some((source) => isFromSource(source, name));

  async function step(): Promise<void> {
    for (const fact of facts) if (fact.type === "reference" && isRecorded(fact.message.reference)) journal.append(fact);
    enterEpoch(replayRun, replaySetup);
    await beforeStep(replayRun, replaySetup, "step");
    const { closing, iters, stops } = journal.control.turn!;
    noteLeftovers(replayRun, iters === 0 && stops === 0);
    if (!closing && iters >= setup.maxIters)
      journal.append({ type: "closing", reason: "max_iters", maxIters: setup.maxIters, currentIter: iters });
    await askModel(replayRun, replaySetup);
  }

  sideCalls.fails =
    !contexts.length &&
    facts.some((fact) => fact.type === "values" && publicValues(fact.values)["compaction.postponed"]);
  await cursor.dryRun(step, intercept).catch((error) => {
    today.error = error;
  });
  sideCalls.fails = false;
  return { ...today, usedSideCall: sideCalls.calls > sideCallsExplained };
}

async function compareStep(
  { agent, run, setup }: ReplayedRun,
  today: TodaysRequest,
  { rewritten }: ReplyFact,
): Promise<Mismatch | undefined> {
  const { logged, sent, error } = today;
  const recorded = nextRequest(run.journal);

  async function compareWith(request: ModelRequest): Promise<Mismatch | undefined> {
    const found = await compareRequests(recorded, request);
    if (!found || !isFromOlderRelease(agent.cursor, agent.cursor.position)) return found;
    agent.notes.add(OLDER_RELEASE_NOTE);
    return compareRequests(...withoutOwnReferences(agent, setup, [recorded, request]));
  }

  if (!logged) {
    const summary = hasCode(error, "model_error")
      ? "the provider refused this request, and today nothing mends it."
      : `today the turn fails: ${messageOf(error)}`;
    return { part: "flow", summary };
  }
  if (!rewritten) {
    if (sent) return compareWith(sent);
    return { part: "flow", summary: "today a middleware answers in the model's place." };
  }
  const { middleware } = run.definition;
  if (!hasHook(middleware, "onReasoning") && !hasHook(middleware, "onModelCall"))
    return { part: "flow", summary: "a middleware rewrote or answered this request, and today none does." };
  agent.notes.add("A middleware rewrote or answered some requests, which are compared as they were before it.");
  return compareWith(logged);
}

/**
 * Builds, with today's code, the request that the reply at `at` answered. If it is the same, moves the cursor past the
 * reply.
 */
export async function replayStep(replayed: ReplayedRun, at: number): Promise<Mismatch | undefined> {
  const { agent, run, setup, skipPromptReason } = replayed;
  const { cursor, notes } = agent;
  if (isBudgetSpent(budgetLeft(run)))
    return { part: "flow", summary: "today the budget is spent before this request." };
  const facts = cursor.facts.slice(cursor.position, at);
  const reply = cursor.facts[at] as ReplyFact;
  const { system, tools, model } =
    facts.findLast((fact): fact is FactOf<"epoch"> => fact.type === "epoch") ??
    run.journal.context.epoch ??
    setup.epoch;
  if (model !== setup.epoch.model) notes.add(`It was recorded on ${model}, and today's model is ${setup.epoch.model}.`);
  const differs = (a: Epoch, b: Epoch) => compareRequests({ ...a, messages: [] }, { ...b, messages: [] });
  let epoch = setup.epoch;
  if (isFromOlderRelease(cursor, at)) {
    epoch = withRecordedBuiltIns(agent, setup, { system, tools, model });
    if (await differs(epoch, setup.epoch)) notes.add(OLDER_RELEASE_NOTE);
  }
  const promptSkipped = skipPromptReason && (await differs({ system, tools, model }, epoch));
  if (promptSkipped) notes.add(skipPromptReason);

  const today = await makeRequest(
    replayed,
    promptSkipped ? { system, tools, model } : { ...epoch, model },
    facts,
    reply,
  );
  cursor.playTo(at);
  const found = await compareStep(replayed, today, reply);
  if (found && !today.usedSideCall) return found;
  if (found) notes.add("A hook asks a model, whose reply is not recorded, so some requests are taken as they were.");
  // Values that were set after the reply are this step's, and not the next one's.
  const stepSetValues = cursor.facts[at + 1]?.type === "values" && cursor.entryAt(at + 1) === cursor.entryAt(at);
  cursor.playTo(at + (stepSetValues ? 2 : 1));
  return undefined;
}
