import type { Files } from "../../kit.ts";

/** The model that extracts and merges facts, and the room that it works on. Its usage counts toward one session. */
export interface MemoryModel {
  room: Files;
  contextWindow: number;
  maxOutputTokens: number;
  /** The day in the session's time zone. `date` is YYYY-MM-DD. */
  today(): Promise<{ date: string; weekday: string }>;
  reportCorrection(kind: string, message: string): void;
  /** Calls the model. With `whole`, an answer that was cut short is returned as "". */
  generate(request: { system: string; prompt: string; whole?: boolean }): Promise<string>;
}
