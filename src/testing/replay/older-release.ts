// Belay's own tools and reference material change from release to release, and the user has no say in that. So a replay
// of an older recording compares only what is the user's. What is Belay's is told by the plugin that supplies it.
import { referenceNameOf } from "../../core/message.ts";
import type { ModelRequest, ToolSpec } from "../../core/model.ts";
import { RELEASE } from "../../core/release.ts";
import { restoredReferenceName } from "../../engine/context/before-step.ts";
import type { TurnSetup } from "../../engine/context/prepare-turn.ts";
import type { Epoch } from "../../session/model-context.ts";
import type { FactOf, LogCursor } from "./log-cursor.ts";
import type { ReplayAgent } from "./replay-agent.ts";

export const OLDER_RELEASE_NOTE =
  "The recording is from an older release, so differences in Belay's own tools and reference material are passed over.";

/** Whether another release logged the epoch that holds at `position`. */
export function isFromOlderRelease({ facts }: LogCursor, position: number): boolean {
  for (let at = position; at >= 0; at--) {
    if (facts[at]?.type === "epoch") return (facts[at] as FactOf<"epoch">).release !== RELEASE;
  }
  return false;
}

export const isBuiltInTool = ({ builtIn }: ReplayAgent, setup: TurnSetup, name: string): boolean =>
  builtIn.has(setup.sourceOf(name) ?? "");

/** An older release listed the paths of a `knowledge/` that today's only sums up. */
const KNOWLEDGE_HEADING = "Reference files that you can read when they bear on the task:\n";
const knowledgeListIn = (prompt: string) => prompt.split("\n\n").find((each) => each.startsWith(KNOWLEDGE_HEADING));

/** Today's system prompt, without the sections of built-in plugins that the recording does not have. */
function systemToCompare({ builtIn, cursor }: ReplayAgent, { epoch, sections }: TurnSetup, recorded: string): string {
  // The first release logged no version, and did not read this file.
  const isFirstRelease = cursor.facts.some((fact) => fact.type === "epoch" && !fact.release);
  const isAddedByBelay = (source: string) =>
    builtIn.has(source) || (isFirstRelease && source === "CLAUDE.md (project)");
  let system = epoch.system;
  for (const { source, text } of sections) {
    if (source === "knowledge/" && !knowledgeListIn(text)) {
      system = system.replace(text, () => knowledgeListIn(recorded) ?? text);
    }
    // The user's instructions are billed under the name of the built-in that reads AGENTS.md.
    if (source === "instructions" || !isAddedByBelay(source) || recorded.includes(text)) continue;
    const withSeparator = [`\n\n${text}`, `${text}\n\n`].find((each) => system.includes(each));
    system = system.replace(withSeparator ?? text, "");
  }
  return system;
}

/** Today's epoch, with Belay's own tools as they were recorded. */
export function withRecordedBuiltIns(agent: ReplayAgent, setup: TurnSetup, recorded: Epoch): Epoch {
  const isBuiltIn = ({ name }: ToolSpec) => isBuiltInTool(agent, setup, name);
  const tools = setup.epoch.tools.filter((tool) => !isBuiltIn(tool));
  for (const [index, tool] of recorded.tools.entries()) {
    if (isBuiltIn(tool)) tools.splice(index, 0, tool);
  }
  return { ...setup.epoch, system: systemToCompare(agent, setup, recorded.system), tools };
}

/**
 * Both requests without the reference material that the engine or a built-in plugin adds today. A reference that only
 * the recording has may be from a source that the user has removed, so it stays, unless it has a built-in's name.
 */
export function withoutOwnReferences(
  { builtIn, host }: ReplayAgent,
  setup: TurnSetup,
  requests: [recorded: ModelRequest, today: ModelRequest],
): [ModelRequest, ModelRequest] {
  const namesOf = (plugin: string) => [plugin, restoredReferenceName(plugin)];
  const usersPlugins = host.definition.plugins.filter(({ name }) => !builtIn.has(name));
  const own = new Set([...requests[1].messages.map(referenceNameOf), ...[...builtIn].flatMap(namesOf)]);
  own.delete(undefined);
  for (const name of usersPlugins.flatMap(({ name }) => namesOf(name))) own.delete(name);
  for (const { name } of setup.sources) own.delete(name);
  const strip = (request: ModelRequest) => ({
    ...request,
    messages: request.messages.filter((message) => !own.has(referenceNameOf(message))),
  });
  return [strip(requests[0]), strip(requests[1])];
}
