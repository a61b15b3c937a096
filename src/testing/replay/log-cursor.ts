import type { Journal } from "../../engine/run.ts";
import { emptyControl } from "../../session/control.ts";
import type { Header } from "../../session/export-format.ts";
import type { Entry, Fact } from "../../session/facts.ts";
import { foldFact } from "../../session/fold.ts";
import { emptyContext, foldContext, type ModelContext } from "../../session/model-context.ts";
import { isRewound } from "../../session/rewinds.ts";

export interface Recording {
  header: Header;
  entries: Entry[];
}

export type FactOf<T extends Fact["type"]> = Extract<Fact, { type: T }>;

/** A recorded log, a position in it, and the session's state at that position. */
export interface LogCursor {
  readonly header: Header;
  readonly facts: Fact[];
  /** The first fact that has not been played. */
  readonly position: number;
  /** It ignores appended facts, except during `dryRun`. */
  readonly journal: Journal;
  entryAt(position: number): Entry;
  playTo(position: number): void;
  /** Runs `work`, passing each fact that it appends through `intercept`. Then restores the recorded state. */
  dryRun<T>(work: () => Promise<T>, intercept: (fact: Fact) => Fact): Promise<T>;
}

/** Whether the engine starts a new run after this fact, and so prepares the turn again. */
export const beginsRun = ({ type }: Fact): boolean => ["turn", "resumed", "attempt", "parked"].includes(type);

/** The tool calls that a fact holds. A call through `use_tool` has the name of the tool that it reached. */
export function callsIn(fact: Fact): { id: string; name: string }[] {
  if (fact.type === "messages")
    return fact.messages.flatMap((each) => (each.role === "assistant" && each.toolCalls) || []);
  if (fact.type !== "reply") return [];
  return (fact.message.toolCalls ?? []).map(({ id, name }) => ({ id, name: fact.targets?.[id]?.name ?? name }));
}

const copyOf = (context: ModelContext): ModelContext => ({
  ...context,
  messages: [...context.messages],
  task: [...context.task],
  references: new Map(context.references),
});

export function createLogCursor({ header, entries }: Recording): LogCursor {
  const facts = entries.flatMap((entry) => entry.facts);
  const entryOfFact = entries.flatMap((entry) => entry.facts.map(() => entry));
  const control = emptyControl();
  let context = emptyContext();
  let position = 0;
  let intercept: ((fact: Fact) => Fact) | undefined;
  const latest = () => entryOfFact[Math.max(0, position - 1)]!;
  const ignore = () => {};

  function fold(fact: Fact, entry: Entry): void {
    foldFact(control, fact, entry);
    foldContext(context, fact);
    if (!context.isStale) return;
    context = emptyContext();
    const kept = entries.filter(({ seq }) => seq < entry.seq && !isRewound(control.rewinds, seq));
    for (const earlier of kept.flatMap((each) => each.facts)) foldContext(context, earlier);
  }

  return {
    header,
    facts,
    get position() {
      return position;
    },
    journal: {
      control,
      get context() {
        return context;
      },
      outcomes: new Map(),
      now: () => latest().at,
      append(fact) {
        if (intercept) fold(intercept(fact), latest());
      },
      apply: ignore,
      schedule: ignore,
      countCall: ignore,
      live: ignore,
      flush: async () => {},
    },
    entryAt: (at) => entryOfFact[at]!,
    playTo(end) {
      for (; position < end; position++) fold(facts[position]!, entryOfFact[position]!);
    },
    async dryRun(work, given) {
      const recorded = { control: structuredClone(control), context };
      context = copyOf(context);
      intercept = given;
      try {
        return await work();
      } finally {
        intercept = undefined;
        context = recorded.context;
        Object.assign(control, recorded.control);
      }
    },
  };
}
