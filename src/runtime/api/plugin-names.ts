import type { AgentOptions } from "../../core/agent.ts";
import type { Problem } from "../../core/errors.ts";
import { USER_PREFIX, withoutBelayPrefix } from "../../core/names.ts";
import type { ContextSource, Plugin } from "../../core/plugin.ts";

/** The jobs and context sources whose name an earlier plugin has claimed. `plugins` may hold anything. */
export function nameClashes(plugins: unknown[], path: Problem["path"]): Problem[] {
  const problems: Problem[] = [];
  const owners = new Map<string, number>();
  const list = plugins.map((plugin): Partial<Plugin> => Object(plugin));
  for (const [index, { name, jobs, contextSources }] of list.entries()) {
    const sources = Array.isArray(contextSources) ? contextSources : [];
    const claims = [
      ...Object.keys(jobs ?? {}).map((job) => `a job named "${job}"`),
      ...sources.map((source) => `a context source named "${source?.name}"`),
    ];
    for (const claim of claims) {
      const owner = owners.get(claim) ?? index;
      owners.set(claim, owner);
      if (owner === index) continue;
      const message = `(${name}) has ${claim}, and so has the plugin ${list[owner]!.name}; rename one of the two`;
      problems.push({ path: [...path, index], message });
    }
  }
  return problems;
}

/** Belay's reference material that comes from no context source. Stored logs hold these names with no prefix. */
const BELAY_REFERENCES = ["output", "resumed", "summary", "reflection", "earlier steps"];

/**
 * Every context source, each under a name of its own, since a reference replaces an earlier one of its name.
 * Belay's lose their prefix unless a user's source has that name.
 */
export function contextSourcesOf({ contextSources = [], plugins = [] }: AgentOptions): ContextSource[] {
  const owned = [
    ...contextSources.map((source) => ({ source, prefix: USER_PREFIX })),
    ...plugins.flatMap(({ name, contextSources = [] }) =>
      contextSources.map((source) => ({ source, prefix: `${name}:` })),
    ),
  ];
  const written = new Set(owned.map(({ source }) => source.name));
  const taken = new Set(BELAY_REFERENCES);
  return owned.map(({ source, prefix }) => {
    const short = withoutBelayPrefix(source.name);
    let name = written.has(short) ? source.name : short;
    if (taken.has(name)) name = prefix + name;
    taken.add(name);
    if (name === source.name) return source;
    const { every, maxTokens } = source;
    return { name, every, maxTokens, load: source.load.bind(source), parts: source.parts?.bind(source) };
  });
}
