import type { EventBody } from "../../core/event.ts";
import type { ModelDelta } from "../../core/model.ts";
import { safeToolName } from "../../lib/tool-name.ts";
import { blockId } from "../../session/events.ts";

/** Turns one attempt's deltas into block events. */
export interface ReplyStream {
  readonly id: string;
  push(delta: ModelDelta): void;
  /**
   * Ends the open text or thinking block. If it is the only block of its kind and `finalReply` has such text, it stays
   * open, and the reply's commit ends it.
   */
  close(finalReply?: { text: string; thinking: string | undefined }): void;
  /** The id of the reply's call at `index`. */
  callId(index: number): string;
}

export interface ReplyStreamSettings {
  unique(): string;
  live(event: EventBody): void;
  /** A call that will be dropped or redirected is not shown as it streams. */
  shows(toolName: string): boolean;
}

export function createReplyStream({ unique, live, shows }: ReplyStreamSettings): ReplyStream {
  const id = unique();
  const calls = new Map<number, { id: string; name?: string }>();
  const blockCounts = { text: 0, thinking: 0 };
  let openBlock: { kind: "text" | "thinking"; id: string; delta: "text_delta" | "thinking_delta" } | undefined;

  const close: ReplyStream["close"] = (finalReply) => {
    if (!openBlock) return;
    const { kind } = openBlock;
    const endsAtCommit = finalReply?.[kind] && blockCounts[kind] === 1;
    if (!endsAtCommit) live({ type: `${kind}_end`, id: openBlock.id });
    openBlock = undefined;
  };

  function callAt(index: number) {
    if (!calls.has(index)) calls.set(index, { id: `call_${unique()}` });
    return calls.get(index)!;
  }

  function pushCall({ index, name, text }: Extract<ModelDelta, { type: "tool_call" }>): void {
    const isNew = !calls.has(index);
    const call = callAt(index);
    if (isNew && shows(name)) {
      close();
      call.name = safeToolName(name);
      live({ type: "tool_call_start", id: call.id, name: call.name });
    }
    if (call.name && text) live({ type: "tool_call_delta", id: call.id, name: call.name, delta: text });
  }

  return {
    id,
    close,
    callId: (index) => callAt(index).id,
    push(delta) {
      if (delta.type === "tool_call") return pushCall(delta);
      if (!delta.text) return;
      if (openBlock?.kind !== delta.type) {
        close();
        const kind = delta.type;
        // The first block of a kind has the id that the commit will use. Later ones are numbered.
        const suffix = blockCounts[kind] === 0 ? "" : String(blockCounts[kind]);
        blockCounts[kind]++;
        openBlock = { kind, id: blockId(id, kind) + suffix, delta: `${kind}_delta` };
        live({ type: `${kind}_start`, id: openBlock.id });
      }
      live({ type: openBlock.delta, id: openBlock.id, delta: delta.text });
    },
  };
}
