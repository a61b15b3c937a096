import { canonicalJson } from "../../core/json.ts";
import type { AssistantMessage } from "../../core/message.ts";
import { runGuardrails } from "../guardrails.ts";
import type { Run } from "../run.ts";
import { acceptMiddlewareMessage } from "./reply.ts";

/** Passes an assistant message through `onOutput`. Returns `message` itself if no hook changed it. */
export async function guardOutput(run: Run, message: AssistantMessage): Promise<AssistantMessage> {
  const { replay: _private, ...shown } = message;
  const json = JSON.stringify(shown);
  const returned = await runGuardrails(run.definition.middleware, "onOutput", JSON.parse(json), run.ctx);
  // Sorting keys is slow, and is needed only if a hook has changed their order.
  if (JSON.stringify(returned) === json || canonicalJson(returned) === canonicalJson(shown)) return message;
  const callIds = new Set(message.toolCalls?.map(({ id }) => id));
  // The provider's own copy of the reply is left out, because it holds the words that were removed.
  const changed = { ...returned, replay: undefined };
  return acceptMiddlewareMessage(changed, callIds, () => `call_${run.services.world.unique()}`);
}
