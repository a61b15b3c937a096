import stringWidth from "string-width";
import type { Bill, SessionInfo } from "../core/agent.ts";
import type { Usage } from "../core/usage.ts";
import { oneLine } from "./terminal-text.ts";

export const count = (value: number): string => value.toLocaleString("en-US");

export function pad(text: string, width: number, side: "left" | "right" = "left"): string {
  const gap = " ".repeat(Math.max(0, width - stringWidth(text)));
  return side === "left" ? text + gap : gap + text;
}

/** Columns that line up on a terminal, where a Chinese character is two cells wide. */
export function table(rows: string[][], rightAligned: number[] = []): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, stringWidth(row[column] ?? "")), 0),
  );
  const cell = (text: string, column: number) =>
    pad(text, widths[column]!, rightAligned.includes(column) ? "right" : "left");
  return rows.map((row) => row.map(cell).join("  ").trimEnd()).join("\n");
}

export function billTable({ items, total, model, contextWindow }: Bill): string {
  const bar = (tokens: number) => "█".repeat(Math.round((tokens / (total || 1)) * 24));
  const rows = items.map(({ source, tokens }) => [oneLine(source, 48), count(tokens), bar(tokens)]);
  const share = `${((total / contextWindow) * 100).toFixed(1)}% of ${count(contextWindow)} (${oneLine(model, 60)})`;
  return table([["SOURCE", "TOKENS", ""], ...rows, ["total", count(total), share]], [1]);
}

export function usageText({ inputTokens, outputTokens, cachedTokens, costUsd }: Usage): string {
  const cached = cachedTokens ? ` (${Math.round((cachedTokens / inputTokens) * 100)}% cached)` : "";
  const cost = costUsd === undefined ? "" : ` · $${costUsd.toFixed(4)}`;
  return `${count(inputTokens)} tokens in${cached} · ${count(outputTokens)} out${cost}`;
}

/** Local time, as 2026-09-14 08:30. */
const timeText = (at: number) => new Date(at).toLocaleString("sv-SE").slice(0, 16);

function stateText({ state, failed, handedOff }: SessionInfo): string {
  if (handedOff) return "handed off";
  return failed ? "failed" : state;
}

export function sessionRows(sessions: SessionInfo[]): string[][] {
  const rows = sessions.map((session) => [
    oneLine(session.sessionId, 512),
    timeText(session.updatedAt),
    stateText(session),
    oneLine(session.title, 40),
  ]);
  return [["SESSION", "UPDATED", "STATE", "TITLE"], ...rows];
}
