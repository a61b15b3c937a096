import { BelayError, messageOf } from "../../core/errors.ts";
import type { JsonSchema } from "../../core/json.ts";
import type { Model, ToolSpec } from "../../core/model.ts";
import type { ContextSource, Contribution } from "../../core/plugin.ts";
import { RELEASE } from "../../core/release.ts";
import type { Tool } from "../../core/tool.ts";
import { hasPlainRoot, toToolSchema } from "../../lib/json-schema/usable.ts";
import { isBlank } from "../../lib/text.ts";
import type { Epoch } from "../../session/model-context.ts";
import { warnOfUnpricedModels } from "../budget.ts";
import { modelsOf } from "../create-run.ts";
import { finalAnswerSpec } from "../model/output.ts";
import type { Run } from "../run.ts";
import { schemaForModel } from "../schema/validate.ts";
import { arrangeTools } from "./arrange-tools.ts";

/** The models, tools and system prompt of one run of a turn. */
export interface TurnSetup {
  models: Model[];
  maxIters: number;
  /** Every tool that can be called, including those that are left out of the request. */
  tools: Map<string, Tool>;
  /** The names of those that are left out. */
  hidden: ReadonlySet<string>;
  sources: ContextSource[];
  epoch: Epoch;
  /** For the bill: where each part of the system prompt and each tool came from. */
  sections: { source: string; text: string }[];
  sourceOf(toolName: string): string | undefined;
}

const specsByTool = new WeakMap<Tool, ToolSpec>();

/** The tool as a model is shown it. */
export async function describeTool(tool: Tool): Promise<ToolSpec> {
  let spec = specsByTool.get(tool);
  if (spec) return spec;
  let schema: JsonSchema;
  try {
    schema = await schemaForModel(tool.input);
  } catch (cause) {
    throw new BelayError("invalid_config", `Tool ${tool.name}: ${messageOf(cause)}`, { cause });
  }
  // Providers want an object at the root, and some want its properties listed even when there are none.
  const parameters = hasPlainRoot(schema) ? { type: "object", properties: {}, ...schema } : toToolSchema(schema);
  spec = { name: tool.name, description: tool.description, parameters };
  // Only the fake model reads this. It is not enumerable, so it is neither logged nor sent.
  Object.defineProperty(spec, "effect", { value: tool.run && tool.effect });
  specsByTool.set(tool, spec);
  return spec;
}

/** Combines the agent's definition, the turn's settings and each plugin's `prepare` result. */
export async function prepareTurn(run: Run): Promise<TurnSetup> {
  const { definition, ctx } = run;
  const settings = run.journal.control.turn?.settings ?? {};
  const contributions = await Promise.all(definition.plugins.map((plugin) => plugin.prepare?.(ctx)));
  const lastContributed = <K extends keyof Contribution>(key: K) =>
    contributions.findLast((contribution) => contribution?.[key] !== undefined)?.[key];

  const model = lastContributed("model");
  const models = model ? run.services.resolveModels(model) : await modelsOf(run);
  warnOfUnpricedModels(run, models);
  const { all, byName, shown, hidden, loggedHidden } = await arrangeTools(run, contributions, describeTool);
  const tools: ToolSpec[] = [];
  const guides = new Set<string>();
  for (const { tool } of shown) {
    const spec = specsByTool.get(tool) ?? (await describeTool(tool));
    const guide = tool.guide && !guides.has(tool.guide) ? tool.guide : undefined;
    tools.push(guide ? { ...spec, description: `${spec.description}\n\n${guide}` } : spec);
    if (guide) guides.add(guide);
  }
  if (settings.output) tools.push(finalAnswerSpec(settings.output));

  const sections = [
    {
      source: "instructions",
      text: lastContributed("instructions") ?? settings.variant?.instructions ?? definition.instructions,
    },
    ...contributions
      .flatMap((contribution) => contribution?.sections ?? [])
      .filter(({ requires }) => !requires || byName.has(requires)),
    { source: "instructions", text: settings.instructions ?? "" },
  ].filter(({ text }) => !isBlank(text));
  let system = sections.map(({ text }) => text).join("\n\n");
  for (const layer of definition.middleware) {
    if (!layer.onSystemPrompt) continue;
    system = (await layer.onSystemPrompt(system, ctx)) ?? system;
    if (typeof system !== "string")
      throw new TypeError("A middleware's onSystemPrompt must return the prompt as text.");
  }

  return {
    models,
    maxIters: lastContributed("maxIters") ?? settings.variant?.maxIters ?? definition.maxIters,
    tools: byName,
    hidden,
    sources: definition.contextSources,
    epoch: {
      system: system.toWellFormed(),
      tools,
      model: models[0]!.id,
      ...(hidden.size > 0 && { hidden: loggedHidden }),
    },
    sections,
    sourceOf: (name) => all.find(({ tool }) => tool.name === name)?.source,
  };
}

function sameEpoch(a: Epoch | undefined, b: Epoch): boolean {
  if (!a || a.system !== b.system || a.model !== b.model || a.tools.length !== b.tools.length) return false;
  return a.tools.every(
    (tool, index) => tool === b.tools[index] || JSON.stringify(tool) === JSON.stringify(b.tools[index]),
  );
}

/** Logs the system prompt and tools if they are not those of the current epoch. */
export function enterEpoch({ journal }: Run, { epoch }: TurnSetup): void {
  if (!sameEpoch(journal.context.epoch, epoch)) journal.append({ type: "epoch", ...epoch, release: RELEASE });
}
