import type { Files, GenerateRequest } from "../../kit.ts";
import type { Forgotten } from "./forget.ts";

/** The model that extracts and merges facts, and the room that it works on. Its usage counts toward one session. */
export interface MemoryModel {
  room: Files;
  /** What had been forgotten in the room when this work started. */
  forgotten: readonly Forgotten[];
  contextWindow: number;
  maxOutputTokens: number;
  /** The day in the session's time zone. `date` is YYYY-MM-DD. */
  today(): Promise<{ date: string; weekday: string }>;
  reportCorrection(kind: string, message: string): void;
  generate(request: Omit<GenerateRequest, "model">): Promise<string>;
}
