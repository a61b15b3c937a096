// An agent may have thousands of tools, and most turns have the same ones. So each stage below keeps its last result,
// and gives it again while its input is the same objects.

import type { Contribution, Toolset } from "../../core/plugin.ts";
import type { Tool } from "../../core/tool.ts";
import { sameItems } from "../../lib/same-items.ts";
import { childTasks } from "../../lib/task-tools.ts";
import { abridgeHiddenNames } from "../../session/hidden-names.ts";
import { FINAL_ANSWER } from "../model/output.ts";
import type { Run } from "../run.ts";
import { isBackgroundTool } from "../tools/background.ts";

type SourcedTool = Toolset["tools"][number];

interface ToolList {
  source: string;
  tools: readonly Tool[];
}

/** Turns share it, so it is never changed. */
interface ToolTable {
  all: SourcedTool[];
  byName: Map<string, Tool>;
}

export interface Arrangement extends ToolTable {
  shown: SourcedTool[];
  hidden: ReadonlySet<string>;
  /** `hidden`, as an epoch logs it. */
  loggedHidden: string[];
}

const lastGathered = new WeakMap<object, { lists: ToolList[]; table: ToolTable }>();
const lastAdded = new WeakMap<ToolTable, { list: ToolList; table: ToolTable }>();
const lastHidden = new WeakMap<ToolTable, { names: string[]; arrangement: Arrangement }>();

const sameList = (a: ToolList, b: ToolList) => a.source === b.source && sameItems(a.tools, b.tools);

/** The first tool of each name wins, so the user's own replace a plugin's. */
function addTo({ all, byName }: ToolTable, { source, tools }: ToolList): void {
  for (const tool of tools) {
    if (byName.has(tool.name)) continue;
    byName.set(tool.name, tool);
    all.push({ tool, source });
  }
}

function offeredLists({ definition, journal }: Run, contributions: (Contribution | undefined)[]): ToolList[] {
  const external = (journal.control.turn?.settings.tools ?? []).map(
    ({ name, description, parameters }): Tool => ({ name, description, input: parameters }),
  );
  const offered: [string, Tool[] | undefined][] = [
    ["tools", definition.tools],
    ["tools", external],
  ];
  for (const [index, plugin] of definition.plugins.entries())
    offered.push([plugin.name, plugin.tools], [plugin.name, contributions[index]?.tools]);
  // Copies, because a plugin may change its list between turns.
  return offered.flatMap(([source, tools]) => (tools?.length ? { source, tools: [...tools] } : []));
}

function gather(run: Run, offered: ToolList[], keep: (list: ToolList) => ToolList): ToolTable {
  const { plugins } = run.definition;
  const needsTaskTools = offered.some(({ tools }) => tools.some(isBackgroundTool));
  // The model must reach its background calls, even in an agent with no `subagents` capability.
  const lists = [...offered, ...(needsTaskTools ? [{ source: "background", tools: childTasks.tools }] : [])].map(keep);
  const last = lastGathered.get(plugins);
  if (last?.lists.length === lists.length && last.lists.every((list, index) => sameList(list, lists[index]!)))
    return last.table;
  const table: ToolTable = { all: [], byName: new Map() };
  for (const list of lists) addTo(table, list);
  lastGathered.set(plugins, { lists, table });
  return table;
}

function withTools(base: ToolTable, list: ToolList): ToolTable {
  const last = lastAdded.get(base);
  if (last && sameList(last.list, list)) return last.table;
  const table = { all: [...base.all], byName: new Map(base.byName) };
  addTo(table, list);
  lastAdded.set(base, { list, table });
  return table;
}

function withHidden(table: ToolTable, names: string[]): Arrangement {
  const last = lastHidden.get(table);
  if (last && sameItems(last.names, names)) return last.arrangement;
  const hidden = new Set(names);
  const shown = table.all.filter(({ tool }) => !hidden.has(tool.name));
  const arrangement = { ...table, shown, hidden, loggedHidden: abridgeHiddenNames([...hidden]) };
  lastHidden.set(table, { names, arrangement });
  return arrangement;
}

/** The turn's tools, after the plugins' filters and their `arrangeTools`. */
export async function arrangeTools(
  run: Run,
  contributions: (Contribution | undefined)[],
  describe: Toolset["describe"],
): Promise<Arrangement> {
  const wantsOutput = run.journal.control.turn?.settings.output !== undefined;
  const filters = contributions.flatMap((contribution) => (contribution?.filterTools ? [contribution] : []));
  const allows = (name: string) =>
    !(wantsOutput && name === FINAL_ANSWER) && filters.every((contribution) => contribution.filterTools!(name));
  const isKept = (tool: Tool) => allows(tool.name) && (tool.restrictedAs?.every(allows) ?? true);
  const keep = (list: ToolList) =>
    wantsOutput || filters.length ? { ...list, tools: list.tools.filter(isKept) } : list;

  let table = gather(run, offeredLists(run, contributions), keep);
  let hidden: string[] = [];
  for (const plugin of run.definition.plugins) {
    if (!plugin.arrangeTools) continue;
    const { add = [], hide = [] } =
      (await plugin.arrangeTools({ tools: [...table.all], allows, describe }, run.ctx)) ?? {};
    if (hide.length) hidden = hidden.concat(hide);
    if (add.length) table = withTools(table, { source: plugin.name, tools: add.filter(({ name }) => allows(name)) });
  }
  return withHidden(table, hidden);
}
