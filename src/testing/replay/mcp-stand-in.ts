import type { ToolSpec } from "../../core/model.ts";
import type { ReplayHost } from "../../core/plugin.ts";
import type { Tool } from "../../core/tool.ts";
import { FIND_TOOLS } from "../../plugins/deferred/find.ts";
import type { McpSettings } from "../../plugins/mcp/index.ts";
import { isDisabled } from "../../plugins/mcp/settings.ts";
import type { FactOf, Tape } from "./log-cursor.ts";

/** Sorts last and fits in no list, so it is counted among "40 more" as the tool that it stands for was. */
const unlisted = (index: number) => `${"~ ".repeat(1000)}${index}`;

/** Reads back the list that `find_tools` was described with: `port__{berths, tides, 40 more}`. */
function hiddenNames(tools: ToolSpec[]): string[] {
  const list = tools.find(({ name }) => name === FIND_TOOLS)?.description ?? "";
  return [...list.matchAll(/([\w-]+__)\{(.*?)\}/g)].flatMap(([, prefix, names]) =>
    names!.split(", ").flatMap((name) => {
      const more = Number(/^(\d{1,4}) more$/.exec(name)?.[1] ?? 0);
      return (more ? Array.from({ length: more }, (_, index) => unlisted(index)) : [name]).map((own) => prefix + own);
    }),
  );
}

/** The tools that the next recorded request had. */
function recordedTools({ facts, position, journal }: Tape): ToolSpec[] {
  let tools = journal.context.epoch?.tools ?? [];
  for (let at = position; at < facts.length && facts[at]!.type !== "reply"; at++) {
    if (facts[at]!.type === "epoch") tools = (facts[at] as FactOf<"epoch">).tools;
  }
  return tools;
}

/** Offers plugins the tools that their servers had in the recording, so that they need start none. */
export function recordedServers(
  tape: Tape,
  notes: Set<string>,
): { replay: ReplayHost; isRemote(tool: string): boolean } {
  const offered = new Set<string>();
  const standIn = { deferred: true, effect: "read", run: () => "" } as const;

  const replay: ReplayHost = {
    note: (text) => void notes.add(text),
    recordedTools(prefixes) {
      for (const prefix of prefixes) offered.add(prefix);
      const shown = recordedTools(tape);
      const tools: Tool[] = [
        ...shown.map(({ name, description, parameters }) => ({ ...standIn, name, description, input: parameters })),
        ...hiddenNames(shown).map((name) => ({ ...standIn, name, description: "", input: { type: "object" } })),
      ];
      return tools.filter(({ name }) => prefixes.some((prefix) => name.startsWith(prefix)));
    },
  };
  return { replay, isRemote: (tool) => [...offered].some((prefix) => tool.startsWith(prefix)) };
}
