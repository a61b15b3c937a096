import { hasCode, messageOf } from "../core/errors.ts";
import { stripControls } from "./terminal-text.ts";

export const EXIT = { done: 0, failed: 1, usage: 2, suspended: 3, SIGINT: 130, EPIPE: 141, SIGTERM: 143 } as const;

/** The command line itself is wrong. */
export class UsageError extends Error {}

const reader = new AbortController();

/** Aborted when standard output can take no more, as after `| head` or when the terminal closes. */
export const stdoutClosed: AbortSignal = reader.signal;

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE" && error.code !== "EIO" && !stdoutClosed.aborted) {
    note(`belay: cannot write to standard output: ${error.message}`);
    process.exit(EXIT.failed);
  }
  reader.abort();
});
process.stderr.on("error", () => {});

/** A result, on standard output. A pipe or file gets the exact text, and a terminal no control characters. */
export function print(text: string): void {
  if (!stdoutClosed.aborted) process.stdout.write(`${process.stdout.isTTY ? stripControls(text) : text}\n`);
}

/** Prints a message for the user on standard error. */
export function note(text: string): void {
  process.stderr.write(`${stripControls(text)}\n`);
}

export async function flush(): Promise<void> {
  const streams = stdoutClosed.aborted ? [process.stderr] : [process.stdout, process.stderr];
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write("", resolve))));
}

function stackOf(error: unknown): string {
  try {
    return String((error instanceof Error && error.stack) || "It has no stack, because it is not an Error.");
  } catch {
    return "Its stack cannot be read.";
  }
}

/** Prints an error, and returns its exit code. */
export function fail(error: unknown, { stack = Boolean(process.env.BELAY_DEBUG) } = {}): number {
  note(`belay: ${messageOf(error)}`);
  if (stack) note(stackOf(error));
  const wrongUse = error instanceof UsageError || hasCode(error, "invalid_config") || hasCode(error, "invalid_input");
  return wrongUse ? EXIT.usage : EXIT.failed;
}
