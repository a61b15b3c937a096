import type { Files } from "../../kit.ts";

/** The model that keeps a room's memory, working on one session's account. */
export interface Scribe {
  room: Files;
  contextWindow: number;
  maxOutputTokens: number;
  /** With `whole`, an answer that was cut short is blank. */
  ask(request: { system: string; prompt: string; whole?: boolean }): Promise<string>;
}
