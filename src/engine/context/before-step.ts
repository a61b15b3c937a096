import { messageOf } from "../../core/errors.ts";
import { type Message, referenceNameOf } from "../../core/message.ts";
import { DEFAULT_CONTEXT_WINDOW } from "../../core/model.ts";
import type { Step } from "../../core/plugin.ts";
import { isBlank } from "../../lib/text.ts";
import { messageTokens } from "../../lib/tokens.ts";
import { imageLeftOut } from "../../session/images.ts";
import { fixedTokens, sizeOf } from "../../session/model-context.ts";
import type { Run } from "../run.ts";
import { enterEpoch, type TurnSetup } from "./prepare-turn.ts";
import { referenceMessage, splitSources } from "./references.ts";

/**
 * The size of the next request. Ollama counts a prompt after cutting it, so a provider's count is never taken to be
 * less than 75% of our estimate: otherwise compaction would never start.
 */
function contextTokens({ journal }: Run): number {
  const { estimated, corrected } = sizeOf(journal.context);
  return Math.max(corrected, Math.round(estimated * 0.75));
}

/** The name of the reference message that holds a plugin's `afterCompaction` text. */
export const restoredReferenceName = (plugin: string): string => `${plugin} (restored)`;

function replaceContext(
  run: Run,
  setup: TurnSetup,
  messages: Message[],
  task: number[],
  tokensBefore?: number,
  overflow?: boolean,
): void {
  const tokensAfter = messages.reduce((sum, each) => sum + messageTokens(each), fixedTokens(setup.epoch));
  const compaction = tokensBefore === undefined ? undefined : { tokensBefore, tokensAfter };
  run.journal.append({ type: "context", messages, task, compaction, ...(overflow && { overflow }) });
  enterEpoch(run, setup);
}

/** Replaces the context with `proposed`, and puts back the reference material that the model still needs. */
async function compact(run: Run, setup: TurnSetup, proposed: Message[], overflow: boolean): Promise<void> {
  const { context } = run.journal;
  const { plugins } = run.definition;
  const tokensBefore = contextTokens(run);
  const proposedSet = new Set(proposed);
  const dropped = context.messages.filter((message) => !proposedSet.has(message));
  for (const plugin of plugins) {
    try {
      await plugin.beforeCompaction?.(dropped, run.ctx);
    } catch (error) {
      run.signal.throwIfAborted();
      run.services.logger.warn({ plugin: plugin.name }, `${plugin.name} failed before compaction: ${messageOf(error)}`);
    }
  }

  const sources = splitSources(run, setup.sources);
  const restored: Message[] = sources.flatMap(({ name }) => {
    const content = context.references.get(name);
    return content ? [{ role: "user", reference: name, content }] : [];
  });
  for (const plugin of plugins) {
    const text = await plugin.afterCompaction?.(run.ctx);
    if (text && !isBlank(text)) restored.push(referenceMessage(restoredReferenceName(plugin.name), text));
  }
  const restoredNames = new Set([
    ...sources.map(({ name }) => name),
    ...plugins.map(({ name }) => restoredReferenceName(name)),
  ]);
  const kept = proposed.filter((message) => !restoredNames.has(referenceNameOf(message)!));
  const summaryEnd = kept.findIndex((message) => !referenceNameOf(message));
  const messages = kept.toSpliced(summaryEnd < 0 ? kept.length : summaryEnd, 0, ...restored);
  // A user message that was not in the context is a shortened copy, and compaction shortens only the turn's input.
  const isTask = (message: Message) =>
    context.task.includes(message) ||
    (message.role === "user" && !message.reference && !context.messages.includes(message));
  const task = messages.flatMap((message, index) => (isTask(message) ? [index] : []));
  replaceContext(run, setup, messages, task, tokensBefore, overflow);
}

/** Runs every plugin's `beforeStep` hook. Returns whether one compacted the context. */
export async function beforeStep(run: Run, setup: TurnSetup, reason: Step["reason"]): Promise<boolean> {
  const { journal } = run;
  const model = setup.models[0]!;
  let compacted = false;
  for (const plugin of run.definition.plugins) {
    if (!plugin.beforeStep) continue;
    const step: Step = {
      reason,
      messages: journal.context.messages,
      task: journal.context.task,
      get tokens() {
        return contextTokens(run);
      },
      get fixedTokens() {
        return fixedTokens(journal.context.epoch);
      },
      contextWindow: model.contextWindow ?? DEFAULT_CONTEXT_WINDOW,
      maxOutputTokens: model.maxOutputTokens,
      compactAtTokens: model.compactAtTokens,
      note(text) {
        if (!journal.control.turn?.calls.length)
          journal.append({ type: "reference", message: referenceMessage(plugin.name, text) });
      },
      async compact(messages) {
        await compact(run, setup, messages, reason === "overflow");
        compacted = true;
      },
      giveUp() {
        const { turn } = journal.control;
        if (turn?.status !== "running" || turn.closing) return;
        journal.append({ type: "closing", reason: "stuck", maxIters: setup.maxIters, currentIter: turn.iters });
      },
    };
    await plugin.beforeStep(step, run.ctx);
  }
  return compacted;
}

/** Replaces each message of the context with the one at the same index in `changed`, and starts a new epoch. */
export function replaceMessages(run: Run, setup: TurnSetup, changed: Message[]): void {
  const { messages, task } = run.journal.context;
  const taskIndexes = task.map((message) => messages.indexOf(message));
  replaceContext(run, setup, changed, taskIndexes);
}

export const hasImage = ({ content }: Message): boolean =>
  typeof content !== "string" && content.some(({ type }) => type === "image");

export function withoutImages(message: Message): Message {
  if (typeof message.content === "string") return message;
  const content = message.content.map((part) => (part.type === "image" ? imageLeftOut("the model refused it") : part));
  return { ...message, content } as Message;
}

/**
 * Removes images from the context after a provider has refused one. Unless `all` is set, only those since the last
 * reply are removed, if there are any, since the older ones were accepted. Returns whether it removed any.
 */
export function dropImages(run: Run, setup: TurnSetup, all: boolean): boolean {
  const { messages } = run.journal.context;
  const firstUnanswered = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  const from = !all && messages.slice(firstUnanswered).some(hasImage) ? firstUnanswered : 0;
  if (!messages.slice(from).some(hasImage)) return false;
  const without = messages.map((message, index) => (index < from ? message : withoutImages(message)));
  replaceMessages(run, setup, without);
  return true;
}
