import { estimateTokens } from "../../kit.ts";

const MAX_TOKENS = 330;
/** The tokens that a server takes besides its prefix: the brackets, and the count of names left out. */
const GROUP_TOKENS = 6;

interface Group {
  prefix: string;
  names: string[];
  shown: number;
}

function groupByServer(names: readonly string[]): Group[] {
  const groups = new Map<string, Group>([["", { prefix: "", names: [], shown: 0 }]]);
  // Sorted, so that the order in which servers answered does not change the request.
  for (const name of [...names].sort()) {
    const prefix = /^.+?__(?=.)/.exec(name)?.[0] ?? "";
    if (!groups.has(prefix)) groups.set(prefix, { prefix, names: [], shown: 0 });
    groups.get(prefix)!.names.push(name.slice(prefix.length));
  }
  return [...groups.values()].filter((group) => group.names.length);
}

function render({ prefix, names, shown }: Group): string {
  const items = names.slice(0, shown);
  if (shown < names.length) items.push(`${names.length - shown} more`);
  const list = items.join(", ");
  return prefix ? `${prefix}{${list}}` : list;
}

/** Lists as many names as fit, grouped by server: `web_fetch; port__{berths, tides, 40 more}`. */
export function listNames(names: readonly string[]): string {
  const all = groupByServer(names);
  let remaining = MAX_TOKENS;
  const trySpend = (tokens: number) => {
    if (tokens > remaining) return false;
    remaining -= tokens;
    return true;
  };
  const groups = all.filter(({ prefix }) => !prefix || trySpend(estimateTokens(prefix) + GROUP_TOKENS));
  // A name from each group in turn, so that one large server does not crowd out the others.
  for (let growing = groups; growing.length; ) {
    growing = growing.filter((group) => {
      const name = group.names[group.shown];
      if (name === undefined || !trySpend(estimateTokens(`, ${name}`))) return false;
      group.shown++;
      return true;
    });
  }
  const parts = groups.map(render);
  if (all.length > groups.length) parts.push(`${all.length - groups.length} more servers`);
  return parts.join("; ");
}
