import { join } from "node:path";
import { startChild } from "./child.mjs";

/** Starts a contender that is called as a library. */
export function startLibrary({ contender, model, folders }) {
  const setup = {
    program: contender.program,
    model,
    database: contender.durable ? join(folders.data, "sessions.db") : undefined,
    workspace: contender.harness ? folders.workspace : undefined,
  };
  const script = new URL("contender-process.mjs", import.meta.url);
  const { ask, stop, startedAt } = startChild({ script, args: [JSON.stringify(setup)], folders });
  return { play: ask, stop, startedAt };
}
