import type { Bill } from "../../core/agent.ts";
import { referenceNameOf } from "../../core/message.ts";
import { DEFAULT_CONTEXT_WINDOW } from "../../core/model.ts";
import { estimateTokens, messageTokens, toolTokens } from "../../lib/tokens.ts";
import { sizeOf } from "../../session/model-context.ts";
import { createRun } from "../create-run.ts";
import type { TurnHost } from "../run.ts";
import { beforeStep } from "./before-step.ts";
import { enterEpoch, prepareTurn } from "./prepare-turn.ts";
import { refreshReferences } from "./references.ts";

// Work that needs a turn's models, tools and prompt, but is not a turn.

async function prepareRun(host: TurnHost) {
  const { run, loadLocals } = createRun(host, () => {});
  await loadLocals();
  return { run, setup: await prepareTurn(run) };
}

export async function compactNow(host: TurnHost): Promise<void> {
  const { run, setup } = await prepareRun(host);
  enterEpoch(run, setup);
  await beforeStep(run, setup, "asked");
  run.values.commit();
}

/** The bill of the next request. `host.journal` must be a scratch copy, since the request is built in it. */
export async function billOf(host: TurnHost): Promise<Bill> {
  const { run, setup } = await prepareRun(host);
  const { context } = host.journal;
  await refreshReferences(run, setup.sources);
  enterEpoch(run, setup);

  const tokensBySource = new Map<string, number>();
  function charge(source: string, tokens: number): void {
    if (tokens > 0) tokensBySource.set(source, (tokensBySource.get(source) ?? 0) + tokens);
  }
  for (const { source, text } of setup.sections) charge(source, estimateTokens(text));
  const systemBeforeMiddleware = setup.sections.map(({ text }) => text).join("\n\n");
  charge("middleware", estimateTokens(setup.epoch.system) - estimateTokens(systemBeforeMiddleware));
  for (const tool of setup.epoch.tools) charge(setup.sourceOf(tool.name) ?? "output", toolTokens(tool));
  for (const message of context.messages) {
    charge(referenceNameOf(message) || "history", messageTokens(message));
  }

  const { estimated, corrected } = sizeOf(context);
  const scale = estimated ? corrected / estimated : 1;
  const items = [...tokensBySource].map(([source, tokens]) => ({ source, tokens: Math.round(tokens * scale) }));
  const { id: model, contextWindow = DEFAULT_CONTEXT_WINDOW } = setup.models[0]!;
  return { total: items.reduce((sum, { tokens }) => sum + tokens, 0), items, model, contextWindow };
}
