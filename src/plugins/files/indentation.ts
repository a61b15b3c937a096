export const indentOf = (line: string): string => /^[^\S\r\n]*/.exec(line)![0];

/**
 * Learns how the model's indentation differs from the file's, from pairs of one line as each has it. Returns a function
 * that indents another of the model's lines as the file would, or `undefined` if the lines are nested differently.
 */
export function learnIndentation(pairs: [written: string, real: string][]): ((line: string) => string) | undefined {
  const realIndents = new Map<string, string>();
  for (const [written, real] of pairs) {
    if (!written.trim()) continue;
    const [from, to] = [indentOf(written), indentOf(real)];
    if ((realIndents.get(from) ?? to) !== to) return undefined;
    realIndents.set(from, to);
  }
  const levels = [...realIndents].sort(([a], [b]) => a.length - b.length);
  if (levels.every(([from, to]) => from === to)) return (line) => line;
  const keepsOrder = levels.slice(1).every(([, to], index) => to.length > levels[index]![1].length);
  if (!keepsOrder) return undefined;

  const scale = scaleOf(levels);
  const [deepestFrom, deepestTo] = levels.at(-1)!;
  const character = deepestTo[0] ?? deepestFrom[0]!;
  return (line) => {
    if (!line.trim()) return line;
    const indent = indentOf(line);
    const [from, to] = levels.findLast(([known]) => known.length <= indent.length) ?? levels[0]!;
    const width = Math.max(0, to.length + Math.round((indent.length - from.length) * scale));
    return to.slice(0, width).padEnd(width, character) + line.slice(indent.length);
  };
}

/** How many of the file's characters stand for one of the model's. */
function scaleOf(levels: [from: string, to: string][]): number {
  const [from, to] = levels[0]!;
  if (levels[1]) return (levels[1][1].length - to.length) / (levels[1][0].length - from.length || 1);
  const swapsTabsAndSpaces = from !== "" && to !== "" && from.includes("\t") !== to.includes("\t");
  return swapsTabsAndSpaces ? to.length / from.length : 1;
}
