import type { Span, Step, Turn } from "./view.ts";

export interface Row {
  key: string;
  kind: "model" | "tool" | "child";
  label: string;
  /** Milliseconds of work since the turn began. */
  start: number;
  ms: number;
  open: boolean;
  failed?: boolean;
  step?: Step;
}

/** A turn's model calls, tools and children on one time axis, which leaves out the time spent waiting for a person. */
export function timelineOf(turn: Turn, now: number): { rows: Row[]; ms: number } {
  const began = turn.from ?? now;
  const end = turn.to ?? Math.max(now, began);
  const paused = (time: number) =>
    turn.pauses.reduce((sum, { from, to }) => sum + Math.max(0, Math.min(time, to) - from), 0);
  const clock = (time: number) => Math.max(0, time - began - paused(time));
  const place = ({ from = end, to }: Span) => ({
    start: clock(from),
    ms: Math.max(0, clock(to ?? end) - clock(from)),
    open: to === undefined,
  });

  const rows: Row[] = [
    ...turn.items.flatMap((item): Row[] =>
      item.kind === "tool" && !item.tentative && !turn.children.some((child) => child.toolCallId === item.id)
        ? [{ key: item.id, kind: "tool", label: item.name, failed: item.result?.isError, ...place(item) }]
        : [],
    ),
    ...turn.children.map(
      (child): Row => ({
        key: child.turnId,
        kind: "child",
        label: child.label,
        failed: child.status === "failed",
        ...place(child),
      }),
    ),
    ...turn.steps.map((step): Row => ({ key: step.id, kind: "model", label: step.model, step, ...place(step) })),
  ];
  rows.sort((a, b) => a.start - b.start);
  return { rows, ms: rows.reduce((most, row) => Math.max(most, row.start + row.ms), 0) };
}
