const FENCE_LENGTH = 3;

interface CodeTracker {
  push(text: string): void;
  /** Whether a tag that came next would be in a code fence or in inline code. */
  isInCode(): boolean;
}

/** Follows Markdown's code fences and inline code through text that comes in pieces. */
export function createCodeTracker(): CodeTracker {
  let open: { mark: string; length: number; isOnThisLine: boolean } | undefined;
  let run: { mark: string; length: number; startsLine: boolean } | undefined;
  let lineIsBlank = true;

  function endRun(): void {
    if (!run) return;
    const { mark, length, startsLine } = run;
    run = undefined;
    if (open) {
      if (mark === open.mark && length >= open.length && (startsLine || open.isOnThisLine)) open = undefined;
    } else if (mark === "`" || (startsLine && length >= FENCE_LENGTH)) {
      open = { mark, length, isOnThisLine: true };
    }
  }

  function endLine(): void {
    lineIsBlank = true;
    if (open && open.length >= FENCE_LENGTH) open.isOnThisLine = false;
    else open = undefined;
  }

  return {
    push(text) {
      for (let index = 0; index < text.length; index++) {
        const char = text[index]!;
        if (run && char !== run.mark) endRun();
        if (char === "`" || char === "~") {
          run ??= { mark: char, length: 0, startsLine: lineIsBlank };
          run.length++;
        }
        if (char === "\n") endLine();
        else if (char !== " " && char !== "\t") lineIsBlank = false;
      }
    },
    isInCode() {
      endRun();
      return open !== undefined;
    },
  };
}
