import { ModelError, type ModelRequest } from "../core/model.ts";
import { requestTokens } from "./request-tokens.ts";
import { estimateTokens } from "./tokens.ts";

const LOOP_CHARS = 20_000;
const MIN_REPEATS = 3;
/** Long enough for `MIN_REPEATS` of a passage of `LOOP_CHARS`. */
const WINDOW_CHARS = LOOP_CHARS * MIN_REPEATS;
const CHECK_EVERY_CHARS = 1000;
const PROBE_CHARS = 250;

/** Whether `text` ends in one passage, repeated exactly. The rows of a table or a log differ, so they never match. */
function endsInLoop(text: string): boolean {
  if (text.length < LOOP_CHARS) return false;
  const endCameBefore = text.indexOf(text.slice(-PROBE_CHARS)) < text.length - PROBE_CHARS;
  if (!endCameBefore) return false;

  // Knuth-Morris-Pratt's prefix function, on the text read backwards, gives the shortest period of each ending.
  const last = text.length - 1;
  const borders = new Int32Array(text.length);
  let border = 0;
  for (let index = 1; index <= last; index++) {
    const code = text.charCodeAt(last - index);
    while (border && code !== text.charCodeAt(last - border)) border = borders[border - 1]!;
    if (code === text.charCodeAt(last - border)) border++;
    borders[index] = border;
    const length = index + 1;
    if (length >= LOOP_CHARS && length >= MIN_REPEATS * (length - border)) return true;
  }
  return false;
}

/**
 * Watches streamed text for a model that is stuck in a loop. The returned function takes each piece, and gives an error
 * once there is one. It checks a bounded window at fixed places, so the work for each character is constant.
 */
export function createRepetitionWatcher(request?: ModelRequest): (piece: string) => ModelError | undefined {
  let recent = "";
  let unchecked = "";
  let checkedChars = 0;

  function loopError(): ModelError {
    // A provider reports usage at the end of a stream, which is never read. So both counts are estimates.
    const outputTokens = Math.round((estimateTokens(recent) * checkedChars) / recent.length);
    const usage = { inputTokens: request && requestTokens(request), outputTokens };
    const message = `it repeated one passage for ${LOOP_CHARS} characters. A higher temperature, or a penalty in extraBody such as presence_penalty, may help`;
    return new ModelError("transient", message, { correction: "repetition", usage });
  }

  return (piece) => {
    unchecked += piece;
    while (unchecked.length >= CHECK_EVERY_CHARS) {
      recent = (recent + unchecked.slice(0, CHECK_EVERY_CHARS)).slice(-WINDOW_CHARS);
      unchecked = unchecked.slice(CHECK_EVERY_CHARS);
      checkedChars += CHECK_EVERY_CHARS;
      if (endsInLoop(recent)) return loopError();
    }
    return undefined;
  };
}
