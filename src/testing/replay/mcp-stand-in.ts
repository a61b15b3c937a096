import type { ToolSpec } from "../../core/model.ts";
import type { ReplayHost } from "../../core/plugin.ts";
import type { Tool } from "../../core/tool.ts";
import type { TurnSetup } from "../../engine/context/prepare-turn.ts";
import { FIND_TOOLS } from "../../plugins/deferred/find.ts";
import { USE_TOOL } from "../../plugins/deferred/use.ts";
import type { Fact } from "../../session/facts.ts";
import { abridgedPrefixes } from "../../session/hidden-names.ts";
import type { Epoch } from "../../session/model-context.ts";
import { callsIn, type LogCursor } from "./log-cursor.ts";

export interface McpStandIn {
  replay: ReplayHost;
  /** Whether the tool is an MCP server's. The log may have only its name. */
  isMcpTool(name: string): boolean;
  /**
   * Older logs do not name their hidden tools, and no log names all those of a large server. Then the list in the
   * description of `find_tools` cannot be built again, so this takes `find_tools` and `use_tool` from the recording.
   */
  withRecordedToolList(setup: TurnSetup): TurnSetup;
}

/** The epoch of the next recorded request. */
function nextEpoch({ facts, position, journal }: LogCursor): Epoch | undefined {
  let epoch = journal.context.epoch;
  for (let at = position; at < facts.length && facts[at]!.type !== "reply"; at++) {
    const fact = facts[at]!;
    if (fact.type === "epoch") epoch = fact;
  }
  return epoch;
}

const lacksHiddenNames = ({ hidden, tools }: Epoch) => !hidden && tools.some(({ name }) => name === FIND_TOOLS);

/** The epoch's hidden tools. An older log shows only those that were called with success. */
function hiddenNames(epoch: Epoch, { facts }: LogCursor): string[] {
  if (!lacksHiddenNames(epoch)) return epoch.hidden?.filter((name) => !name.endsWith("*")) ?? [];
  return facts.flatMap((fact) =>
    fact.type === "result" && !fact.message.isError ? [fact.tool ?? fact.message.name] : [],
  );
}

/** The tools that a fact names: in a call, a result, a workflow step or a request. */
function toolNamesIn(fact: Fact): string[] {
  if (fact.type === "result") return [fact.tool ?? fact.message.name];
  if (fact.type === "step") return fact.kind === "call" ? [fact.name] : [];
  if (fact.type === "asked") return [fact.request.tool];
  return callsIn(fact).map(({ name }) => name);
}

function standInTool({ name, description, parameters }: ToolSpec): Tool {
  return { name, description, input: parameters, deferred: true, effect: "read", run: () => "" };
}

/** Offers plugins the tools that their servers had in the recording, so that they need not start them. */
export function createMcpStandIn(cursor: LogCursor, notes: Set<string>): McpStandIn {
  const offeredPrefixes = new Set<string>();
  const isMcpTool = (name: string) => [...offeredPrefixes].some((prefix) => name.startsWith(prefix));
  let usedNames: string[] | undefined;

  /** The tools of the epoch's large servers that the session used. */
  function usedOfLargeServers({ hidden }: Epoch): string[] {
    return abridgedPrefixes(hidden).flatMap((prefix) => {
      usedNames ??= [...new Set(cursor.facts.flatMap(toolNamesIn))];
      return usedNames.filter((name) => name.startsWith(prefix));
    });
  }

  /** Whether the hidden tools differ only by the names that the log leaves out, of servers that are still configured. */
  function lacksOnlyAbridgedNames(recorded: Epoch, today: Epoch): boolean {
    const large = abridgedPrefixes(recorded.hidden).filter((prefix) =>
      [...offeredPrefixes].some((offered) => offered.startsWith(prefix)),
    );
    const others = ({ hidden = [] }: Epoch) =>
      hidden.filter((name) => !large.some((prefix) => name.startsWith(prefix))).sort();
    return large.length > 0 && others(recorded).join() === others(today).join();
  }

  const replay: ReplayHost = {
    note(text) {
      notes.add(text);
    },
    recordedTools(prefixes) {
      for (const prefix of prefixes) offeredPrefixes.add(prefix);
      const epoch = nextEpoch(cursor);
      if (!epoch) return [];
      const hidden = [...hiddenNames(epoch, cursor), ...usedOfLargeServers(epoch)].map((name) => ({
        name,
        description: "",
        parameters: { type: "object" },
      }));
      const hasPrefix = ({ name }: ToolSpec) => prefixes.some((prefix) => name.startsWith(prefix));
      return [...epoch.tools, ...hidden].filter(hasPrefix).map(standInTool);
    },
  };

  function withRecordedToolList(setup: TurnSetup): TurnSetup {
    const recorded = nextEpoch(cursor);
    if (!offeredPrefixes.size || !recorded) return setup;
    if (lacksHiddenNames(recorded)) {
      notes.add("The recording is from an older release, so the list of deferred tools is taken as it was.");
    } else if (!lacksOnlyAbridgedNames(recorded, setup.epoch)) {
      return setup;
    }
    const isLookupTool = ({ name }: ToolSpec) => name === FIND_TOOLS || name === USE_TOOL;
    const specs = setup.epoch.tools.filter((spec) => !isLookupTool(spec));
    const tools = new Map(setup.tools);
    for (const [index, spec] of recorded.tools.entries()) {
      if (!isLookupTool(spec)) continue;
      specs.splice(index, 0, spec);
      if (!tools.has(spec.name)) tools.set(spec.name, standInTool(spec));
    }
    return { ...setup, tools, epoch: { ...setup.epoch, tools: specs } };
  }

  return { replay, isMcpTool, withRecordedToolList };
}
