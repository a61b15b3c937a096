import { BelayError, messageOf } from "../../core/errors.ts";
import type { JsonSchema } from "../../core/json.ts";
import type { Model, ToolSpec } from "../../core/model.ts";
import type { ContextSource, Contribution } from "../../core/plugin.ts";
import type { Tool } from "../../core/tool.ts";
import { hasPlainRoot, usableSchema } from "../../lib/json-schema/usable.ts";
import { isBlank } from "../../lib/text.ts";
import type { Epoch } from "../../session/model-context.ts";
import { warnOfUnpriced } from "../budget.ts";
import { modelsOf } from "../create-run.ts";
import { FINAL_ANSWER, finalAnswerSpec } from "../model/output.ts";
import type { Run } from "../run.ts";
import { shownSchema } from "../schema/validate.ts";

type Sourced = { tool: Tool; source: string };

/** What one run of a turn works with. */
export interface Setup {
  models: Model[];
  maxIters: number;
  /** Hidden ones too. */
  tools: Map<string, Tool>;
  sources: ContextSource[];
  epoch: Epoch;
  /** For the bill: where each part of the system prompt and each tool of the epoch came from. */
  sections: { source: string; text: string }[];
  toolSources: string[];
}

const specs = new WeakMap<Tool, ToolSpec>();

export async function describeTool(tool: Tool): Promise<ToolSpec> {
  let spec = specs.get(tool);
  if (spec) return spec;
  let schema: JsonSchema;
  try {
    schema = await shownSchema(tool.input);
  } catch (cause) {
    throw new BelayError("invalid_config", `Tool ${tool.name}: ${messageOf(cause)}`, { cause });
  }
  // Providers want an object at the root, and some want its properties listed even when there are none.
  const parameters = hasPlainRoot(schema) ? { type: "object", properties: {}, ...schema } : usableSchema(schema);
  spec = { name: tool.name, description: tool.description, parameters };
  Object.defineProperty(spec, "effect", { value: tool.run && tool.effect });
  specs.set(tool, spec);
  return spec;
}

/** The first tool of each name wins, so the user's own replace a plugin's. */
function gatherTools(run: Run, parts: (Contribution | undefined)[], allows: (name: string) => boolean): Sourced[] {
  const { tools, plugins } = run.definition;
  const external = (run.journal.control.turn?.settings.tools ?? []).map(
    ({ name, description, parameters }): Tool => ({ name, description, input: parameters }),
  );
  const offered: [string, Tool[] | undefined][] = [
    ["tools", tools],
    ["tools", external],
  ];
  for (const [index, plugin] of plugins.entries())
    offered.push([plugin.name, plugin.tools], [plugin.name, parts[index]?.tools]);

  const byName = new Map<string, Sourced>();
  for (const [source, list = []] of offered) {
    for (const tool of list) if (!byName.has(tool.name) && allows(tool.name)) byName.set(tool.name, { tool, source });
  }
  return [...byName.values()];
}

async function arrangeTools(
  run: Run,
  parts: (Contribution | undefined)[],
): Promise<{ all: Sourced[]; shown: Sourced[] }> {
  const wantsOutput = run.journal.control.turn?.settings.output !== undefined;
  const filters = parts.flatMap((part) => (part?.filterTools ? [part] : []));
  const allows = (name: string) =>
    !(wantsOutput && name === FINAL_ANSWER) && filters.every((part) => part.filterTools!(name));
  const all = gatherTools(run, parts, allows);
  const hidden = new Set<string>();
  for (const plugin of run.definition.plugins) {
    if (!plugin.arrangeTools) continue;
    const { add = [], hide = [] } =
      (await plugin.arrangeTools({ tools: [...all], allows, describe: describeTool }, run.ctx)) ?? {};
    for (const name of hide) hidden.add(name);
    for (const tool of add) {
      if (allows(tool.name) && !all.some((each) => each.tool.name === tool.name))
        all.push({ tool, source: plugin.name });
    }
  }
  return { all, shown: all.filter(({ tool }) => !hidden.has(tool.name)) };
}

export async function prepareTurn(run: Run): Promise<Setup> {
  const { definition, ctx } = run;
  const settings = run.journal.control.turn?.settings ?? {};
  const parts = await Promise.all(definition.plugins.map((plugin) => plugin.prepare?.(ctx)));
  const override = <K extends keyof Contribution>(key: K) => parts.findLast((part) => part?.[key] !== undefined)?.[key];

  const model = override("model");
  const models = model ? run.services.resolveModels(model) : await modelsOf(run);
  warnOfUnpriced(run, models);
  const { all, shown } = await arrangeTools(run, parts);
  const tools: ToolSpec[] = [];
  for (const { tool } of shown) tools.push(specs.get(tool) ?? (await describeTool(tool)));
  if (settings.output) tools.push(finalAnswerSpec(settings.output));

  const byName = new Map(all.map(({ tool }) => [tool.name, tool]));
  const sections = [
    {
      source: "instructions",
      text: override("instructions") ?? settings.variant?.instructions ?? definition.instructions,
    },
    ...parts.flatMap((part) => part?.sections ?? []).filter(({ requires }) => !requires || byName.has(requires)),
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
    maxIters: override("maxIters") ?? settings.variant?.maxIters ?? definition.maxIters,
    tools: byName,
    sources: definition.contextSources,
    epoch: { system: system.toWellFormed(), tools, model: models[0]!.id },
    sections,
    toolSources: shown.map(({ source }) => source),
  };
}

function sameEpoch(a: Epoch | undefined, b: Epoch): boolean {
  if (!a || a.system !== b.system || a.model !== b.model || a.tools.length !== b.tools.length) return false;
  return a.tools.every(
    (tool, index) => tool === b.tools[index] || JSON.stringify(tool) === JSON.stringify(b.tools[index]),
  );
}

/** Logs the system prompt and tools if they are not those of the current epoch. */
export function enterEpoch({ journal }: Run, { epoch }: Setup): void {
  if (!sameEpoch(journal.context.epoch, epoch)) journal.append({ type: "epoch", ...epoch });
}
