import type { ModelCall, ModelDelta, ModelRequest } from "../../core/model.ts";
import { createRepetitionWatcher } from "../../lib/repetition.ts";
import { isBlank } from "../../lib/text.ts";
import { createCallHolder } from "./text-calls.ts";

type Kind = "text" | "thinking";

interface DeltaFilter {
  /** Throws if the text that is held back repeats itself, since the engine cannot watch that. */
  push(delta: ModelDelta): void;
  /** Sends what is still held of `final`. `markupLength` characters of calls were taken off its end. */
  end(kind: Kind, final: string, markupLength: number): void;
}

/**
 * Holds back the deltas that a reply may not keep: the markup of a call, and blank text at the start. A chat stream
 * cannot take text back, so a reply that has sent even a line break cannot be asked for again.
 */
export function createDeltaFilter(request: ModelRequest, call: ModelCall): DeltaFilter {
  const hasTools = request.tools.length > 0;
  const watchHeld = createRepetitionWatcher(request);
  const holders = { text: createCallHolder(showText), thinking: createCallHolder(showThinking) };
  let leadingBlank = "";
  let textHasStarted = false;
  let sentCount = 0;

  function send(delta: ModelDelta): void {
    sentCount++;
    call.emit(delta);
  }

  function showThinking(text: string): void {
    if (text) send({ type: "thinking", text });
  }

  function showText(text: string): void {
    if (!textHasStarted && isBlank(text)) {
      leadingBlank += text;
      return;
    }
    showThinking(holders.thinking.take());
    if (text) send({ type: "text", text: leadingBlank + text });
    textHasStarted = true;
    leadingBlank = "";
  }

  const show = { text: showText, thinking: showThinking };

  return {
    push(delta) {
      if (delta.type === "tool_call") {
        for (const kind of ["thinking", "text"] as const) {
          if (!holders[kind].isHolding()) show[kind](holders[kind].take());
        }
        return send(delta);
      }
      const sentBefore = sentCount;
      if (hasTools) holders[delta.type].push(delta.text);
      else show[delta.type](delta.text);
      if (sentCount > sentBefore) return;
      call.alive();
      const error = watchHeld(delta.text);
      if (error) throw error;
    },
    end(kind, final, markupLength) {
      const unsentLength = holders[kind].take().length - markupLength;
      if (unsentLength > 0) show[kind](final.slice(-unsentLength));
    },
  };
}
