// An epoch logs the names of its hidden tools, for replay. A large server's names would fill every session's log, so
// they are logged as one pattern, `<server>__*`.

const MAX_NAMES_OF_A_SERVER = 100;

const prefixOf = (name: string) => /^.+?__(?=.)/.exec(name)?.[0];

export function abridgeHiddenNames(names: string[]): string[] {
  if (names.length <= MAX_NAMES_OF_A_SERVER) return names;
  const prefixes = names.map(prefixOf);
  const counts = new Map<string | undefined, number>();
  for (const prefix of prefixes) if (prefix) counts.set(prefix, (counts.get(prefix) ?? 0) + 1);
  const isLarge = (prefix: string | undefined) => (counts.get(prefix) ?? 0) > MAX_NAMES_OF_A_SERVER;
  return [...new Set(names.map((name, index) => (isLarge(prefixes[index]) ? `${prefixes[index]}*` : name)))];
}

/** The prefixes of the servers whose names were left out. */
export const abridgedPrefixes = (logged: readonly string[] = []): string[] =>
  logged.filter((name) => name.endsWith("*")).map((pattern) => pattern.slice(0, -1));
