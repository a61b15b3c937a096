import { BelayError } from "../core/errors.ts";
import type { Json } from "../core/json.ts";
import type { Run } from "./run.ts";

/**
 * The next step of a turn that `session.run` started, when it has no open call. At first it logs the call as if a model
 * had made it, and returns `undefined`. Afterwards it returns the call's value, or throws its error.
 */
export function advanceToolRun({ journal, services }: Run): { output: Json } | undefined {
  const { settings, output, runError } = journal.control.turn!;
  if (runError) throw new BelayError(runError.code, runError.message);
  if (output) return { output: output.value };
  const call = { id: `call_${services.world.unique()}`, ...settings.run! };
  journal.append({ type: "messages", as: "run", messages: [{ role: "assistant", content: "", toolCalls: [call] }] });
  return undefined;
}
