import { BelayError } from "../../core/errors.ts";
import type { SessionKey } from "../../core/store.ts";
import { createRun } from "../../engine/create-run.ts";
import { hasHook } from "../../engine/middleware.ts";
import { guardOutput } from "../../engine/model/guard-output.ts";
import { isBlank } from "../../lib/text.ts";
import type { ItemOf } from "../../session/inbox.ts";
import { acceptInput } from "../../session/input.ts";
import type { AgentScope } from "./scope.ts";
import { scratchHost } from "./scratch-host.ts";

async function passOnOutput(scope: AgentScope, key: SessionKey, content: string): Promise<string> {
  const { run, loadLocals } = createRun(await scratchHost(scope, key), () => {});
  await loadLocals();
  return (await guardOutput(run, { role: "assistant", content })).content;
}

/** The inbox item for a person's answer. `onOutput` sees the text first, so what it removes is never stored. */
export async function sayItem(scope: AgentScope, key: SessionKey, given: string): Promise<ItemOf<"say">> {
  if (typeof given !== "string" || isBlank(given)) throw new BelayError("invalid_input", "say() needs some text.");
  // Called only to refuse a text that is too large.
  acceptInput(given);
  const text = hasHook(scope.definition.middleware, "onOutput") ? await passOnOutput(scope, key, given) : given;
  return { id: `turn_${scope.runtime.services.world.unique()}`, type: "say", text };
}
