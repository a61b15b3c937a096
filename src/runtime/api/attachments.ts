import type { InputWithFiles } from "../../core/message.ts";
import type { SessionKey } from "../../core/store.ts";
import { hasNoFiles, type ShownInput, showAttachments } from "../../lib/show-attachments.ts";
import type { AgentScope } from "./scope.ts";

/** A caller's input with its files as text. Pass `saveFiles` on to `enqueue` or `deliver`. */
export async function readAttachments(scope: AgentScope, key: SessionKey, input: InputWithFiles): Promise<ShownInput> {
  if (hasNoFiles(input)) return { input };
  const { plugins } = scope.definition;
  if (!plugins.some((plugin) => plugin.workspace)) return showAttachments(input);
  const room = scope.runtime.services.workspace({ userId: key.userId || undefined, sessionId: key.sessionId });
  return showAttachments(input, { room, canRead: plugins.some((plugin) => plugin.readsUploads) });
}
