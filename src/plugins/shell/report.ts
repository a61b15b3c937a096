import { type ExecResult, isBlank } from "../../kit.ts";

/** A tool's result may have 1,000,000 characters, and Belay's notes need some. */
export const MAX_OUTPUT_CHARS = 990_000;

/** It goes last, since the model may be shown only the two ends of a long result. */
export const lossNote = (chars: number): string =>
  `[${chars} characters of the output were left out, and are not saved. To keep them all, redirect it to a file.]`;

export function endingNote({ exitCode, timedOut }: ExecResult, timeoutMs: number): string {
  return timedOut ? `[Timed out after ${timeoutMs / 1000} s, and was killed]` : `[Exit code ${exitCode}]`;
}

export function withNotes(output: string, notes: string[]): string {
  return [...(isBlank(output) ? [] : [output.trimEnd()]), ...notes].join("\n");
}
