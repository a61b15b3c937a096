import { estimateTokens } from "../../kit.ts";

const MAX_TOKENS = 330;
/** What a server costs beyond its prefix: the brackets, and the count of names left out. */
const GROUP_TOKENS = 6;

interface Group {
  prefix: string;
  names: string[];
  shown: number;
}

function groupsOf(names: readonly string[]): Group[] {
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
  const list = [...names.slice(0, shown), ...(shown < names.length ? [`${names.length - shown} more`] : [])].join(", ");
  return prefix ? `${prefix}{${list}}` : list;
}

/** The names within a budget, each server's under its prefix: `web_fetch; port__{berths, tides, 40 more}`. */
export function listNames(names: readonly string[]): string {
  const all = groupsOf(names);
  let left = MAX_TOKENS;
  const afford = (tokens: number) => {
    if (tokens > left) return false;
    left -= tokens;
    return true;
  };
  const groups = all.filter(({ prefix }) => !prefix || afford(estimateTokens(prefix) + GROUP_TOKENS));
  // A name from each group in turn, so that one large server does not crowd out the others.
  for (let open = groups; open.length; ) {
    open = open.filter((group) => {
      const name = group.names[group.shown];
      if (name === undefined || !afford(estimateTokens(`, ${name}`))) return false;
      group.shown++;
      return true;
    });
  }
  const unnamed = all.length - groups.length;
  return [...groups.map(render), ...(unnamed ? [`${unnamed} more servers`] : [])].join("; ");
}
