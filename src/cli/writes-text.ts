import type { RewindResult } from "../core/agent.ts";
import { oneLine } from "./terminal-text.ts";

/** What a person reads before a rewind. */
export function writesText(writes: RewindResult["writes"]): string {
  const lines = writes.map(({ tool, args }) => `  ${oneLine(`${tool} ${JSON.stringify(args)}`, 200)}`);
  return ["These calls did happen, and a rewind does not undo them:", ...lines].join("\n");
}
