import { USAGE_KEYS, type UsageKey, type UsageRow } from "../../core/spend.ts";
import { type Invocation, unknownNameMessage } from "../arguments.ts";
import { EXIT, note, print, UsageError } from "../output.ts";
import { count, table } from "../tables.ts";
import { escapeControls } from "../terminal-text.ts";
import { withAgent } from "../with-agent.ts";
import { ifNoStore } from "./session-action.ts";

const HEADINGS = {
  calls: "CALLS",
  inputTokens: "INPUT",
  cachedTokens: "CACHED",
  outputTokens: "OUTPUT",
  reasoningTokens: "REASONING",
} as const;
const COUNTS = Object.keys(HEADINGS) as (keyof typeof HEADINGS)[];

/** Excel reads a CSV file as UTF-8 only if it starts with this. */
const BYTE_ORDER_MARK = "\ufeff";

const fieldOf = (key: UsageKey) => (key === "user" ? "userId" : key);

function parseKeys(list: string): UsageKey[] {
  const keys = list.split(/[,，\s]+/).filter(Boolean);
  const wrong = keys.find((key) => !USAGE_KEYS.includes(key as UsageKey));
  if (!wrong) return [...new Set(keys)] as UsageKey[];
  throw new UsageError(`${unknownNameMessage("key", wrong, [...USAGE_KEYS])} --by takes ${USAGE_KEYS.join(", ")}.`);
}

function usageTable(rows: UsageRow[], by: UsageKey[]): string {
  const lines = rows.map((row) => [
    ...by.map((key) => escapeControls(row[fieldOf(key)] ?? "-").replace(/[\t\n]/g, " ")),
    ...COUNTS.map((name) => count(row[name])),
    row.costUsd === undefined ? "-" : `$${row.costUsd.toFixed(4)}`,
  ]);
  const heading = [...by.map((key) => key.toUpperCase()), ...Object.values(HEADINGS), "COST"];
  return table([heading, ...lines], [...heading.keys()].slice(by.length));
}

/** Text that a spreadsheet would run as a formula gets an apostrophe before it. */
function csvText(text: string): string {
  const safe = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function usageCsv(rows: UsageRow[], by: UsageKey[]): string {
  const keys = by.map(fieldOf);
  const lines = rows.map((row) => [
    ...keys.map((key) => csvText(escapeControls(row[key] ?? ""))),
    ...COUNTS.map((name) => row[name]),
    row.costUsd ?? "",
  ]);
  const text = [[...keys, ...COUNTS, "costUsd"], ...lines].map((cells) => cells.join(",")).join("\n");
  return /\P{ASCII}/u.test(text) ? BYTE_ORDER_MARK + text : text;
}

export async function usage(invocation: Invocation): Promise<number> {
  const { values, switches } = invocation;
  if (switches.has("csv") && switches.has("json")) throw new UsageError("Give --csv or --json, not both.");
  const by = parseKeys(values.by ?? "day");
  const query = { by, from: values.from, to: values.to, userId: values.user, tenant: values.tenant };
  const rows = await withAgent(invocation, "records", (agent) => agent.usage(query), ifNoStore("fail"));
  if (switches.has("json")) print(JSON.stringify(rows));
  else if (switches.has("csv")) print(usageCsv(rows, by));
  else if (rows.length) print(usageTable(rows, by));
  else note("No model calls match.");
  return EXIT.done;
}
