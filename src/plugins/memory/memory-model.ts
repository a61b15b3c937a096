import type { Files } from "../../kit.ts";

/** The model that extracts and merges facts, and the room that it works on. Its usage counts toward one session. */
export interface MemoryModel {
  room: Files;
  contextWindow: number;
  maxOutputTokens: number;
  /** Calls the model. With `whole`, an answer that was cut short is returned as "". */
  generate(request: { system: string; prompt: string; whole?: boolean }): Promise<string>;
}
