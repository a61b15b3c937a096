import type { EventBody } from "../../core/event.ts";
import type { ModelDelta } from "../../core/model.ts";
import { blockId } from "../../session/events.ts";
import { safeToolName } from "../../session/input.ts";

/** Turns one attempt's deltas into block events. */
export interface Stream {
  readonly id: string;
  push(delta: ModelDelta): void;
  /** Ends the text or thinking that is open, unless it is the start of `whole`, whose commit will finish it. */
  close(whole?: { text: string; thinking: string | undefined }): void;
  /** The id of the reply's call at `index`. */
  callId(index: number): string;
}

export interface StreamSettings {
  unique(): string;
  live(event: EventBody): void;
  /** A call that will be dropped or redirected is not shown as it streams. */
  shows(toolName: string): boolean;
}

export function createStream({ unique, live, shows }: StreamSettings): Stream {
  const id = unique();
  const calls = new Map<number, { id: string; name?: string }>();
  const opened = { text: 0, thinking: 0 };
  let open: { kind: "text" | "thinking"; id: string; delta: "text_delta" | "thinking_delta" } | undefined;

  const close: Stream["close"] = (whole) => {
    if (open && !(whole?.[open.kind] && opened[open.kind] === 1)) live({ type: `${open.kind}_end`, id: open.id });
    open = undefined;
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
      if (open?.kind !== delta.type) {
        close();
        const kind = delta.type;
        open = { kind, id: blockId(id, kind) + (opened[kind]++ || ""), delta: `${kind}_delta` };
        live({ type: `${kind}_start`, id: open.id });
      }
      live({ type: open.delta, id: open.id, delta: delta.text });
    },
  };
}
