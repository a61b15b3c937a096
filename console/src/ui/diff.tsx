import { diffLines } from "diff";
import { useMemo } from "preact/hooks";
import { t } from "./language.ts";

const CONTEXT = 3;

interface Hunk {
  kind: "same" | "added" | "removed" | "skipped";
  lines: string[];
}

const linesOf = (text: string) => (text ? text.replace(/\n$/, "").split("\n") : []);

function hunksOf(before: string, after: string): Hunk[] {
  const ended = (text: string) => (text ? text.replaceAll("\r\n", "\n").replace(/\n?$/, "\n") : "");
  const changes = diffLines(ended(before), ended(after), { timeout: 200 }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  return changes.flatMap(({ value, added, removed }): Hunk[] => {
    const lines = linesOf(value);
    if (added || removed) return [{ kind: added ? "added" : "removed", lines }];
    if (lines.length <= 2 * CONTEXT + 1) return [{ kind: "same", lines }];
    return [
      { kind: "same", lines: lines.slice(0, CONTEXT) },
      { kind: "skipped", lines: [t("unchanged", lines.length - 2 * CONTEXT)] },
      { kind: "same", lines: lines.slice(-CONTEXT) },
    ];
  });
}

const TAGS = { added: "ins", removed: "del", same: "span", skipped: "em" } as const;

export function Diff({ before, after }: { before: string; after: string }) {
  const hunks = useMemo(() => hunksOf(before, after), [before, after]);
  return (
    <pre class="diff" tabIndex={0}>
      {hunks.flatMap(({ kind, lines }) => {
        const Tag = TAGS[kind];
        return lines.map((line) => <Tag>{line || " "}</Tag>);
      })}
    </pre>
  );
}
