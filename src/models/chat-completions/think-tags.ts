const OPEN = "<think>";
const CLOSE = "</think>";
/** Endless blank text must be passed on, so that it can be cut off. */
const MAX_LEADING_BLANK = 1000;

/**
 * Takes a `<think>` block off the start of streamed text, wherever the pieces are cut. Later ones stay text.
 * `startsThinking` is asked when the text begins: whether it is in such a block even with no `<think>`.
 */
export function createThinkTagSplitter(
  onThinking: (text: string) => void,
  onText: (text: string) => void,
  startsThinking = () => false,
) {
  let state: "start" | "inside" | "after" | "text" = "start";
  let held = "";

  function push(piece: string): void {
    held += piece;
    if (state === "start") {
      const start = held.trimStart();
      if (start.startsWith(OPEN)) [state, held] = ["inside", start.slice(OPEN.length)];
      else if (!OPEN.startsWith(start) || held.length > MAX_LEADING_BLANK) state = startsThinking() ? "inside" : "text";
    }
    if (state === "inside") {
      const close = held.indexOf(CLOSE);
      const safe = close >= 0 ? close : startOfPartialClose(held);
      if (safe) onThinking(held.slice(0, safe));
      held = held.slice(close >= 0 ? close + CLOSE.length : safe);
      if (close >= 0) state = "after";
    }
    if (state === "after") {
      held = held.trimStart();
      if (held) state = "text";
    }
    if (state === "text") end();
  }

  function end(): void {
    if (held) (state === "inside" ? onThinking : onText)(held);
    held = "";
  }

  return { push, end };
}

function startOfPartialClose(text: string): number {
  const at = text.lastIndexOf("<");
  return at >= 0 && CLOSE.startsWith(text.slice(at)) ? at : text.length;
}
