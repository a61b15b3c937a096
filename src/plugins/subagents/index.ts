import { check, type Plugin, type PluginHost } from "../../kit.ts";
import { createCatalog, offeredTo, promptListing } from "./catalog.ts";
import { childContribution, profileChain } from "./child.ts";
import { declaredInCode, type SubagentsSettings, subagentsSettings } from "./settings.ts";
import { childStarter, subagentTools } from "./tools.ts";

export { type SubagentsSettings, subagentsSettings } from "./settings.ts";

/**
 * Lets the model hand tasks to children, each a session of this agent with a fresh context.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk" }), subagents({ agents: { reviewer: { description: "Reviews a change." } } })];
 */
export function subagents(settings: SubagentsSettings = {}): Plugin {
  check.settings("subagents", settings, subagentsSettings);
  const { agents, maxDepth = 2, maxConcurrent = 8 } = settings;
  let host: PluginHost;
  const declared = declaredInCode(agents);
  const catalog = createCatalog(declared, () => host);
  const toolSettings = { catalog, declared, maxDepth, maxConcurrent };

  return {
    name: "subagents",
    tools: subagentTools(toolSettings),
    startChild: childStarter(toolSettings),
    start(started) {
      host = started;
    },
    async prepare(ctx) {
      const chain = profileChain(ctx);
      const own = chain.length ? childContribution(chain, declared) : {};
      const list = {
        source: "subagents",
        text: promptListing(offeredTo(ctx, await catalog(ctx))),
        requires: "agent_spawn",
      };
      return { ...own, sections: [...(own.sections ?? []), list] };
    },
  };
}
