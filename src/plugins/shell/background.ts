import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { type Environment, type ExecOptions, errorMessage, tail } from "../../kit.ts";
import { endingNote, lossNote, MAX_OUTPUT_CHARS, withNotes } from "./report.ts";

export interface BackgroundCommand {
  /** Random, so that an id from before a restart never means another command. */
  readonly id: string;
  /** The turn that started it. */
  readonly turnId: string;
  isRunning(): boolean;
  /** Resolves when the command has ended, or after `ms`. With `orOutput`, also when there is something to read. */
  wait(ms: number, signal: AbortSignal, orOutput?: boolean): Promise<void>;
  /** What it has printed since the last read, and whether it still runs. */
  read(): string;
  /** Why it could not be run, if that is so. */
  failure(): unknown;
  /** With `discard`, changes that it has made only in a copy of the room are not saved. */
  stop(options?: { discard: boolean }): Promise<void>;
}

export function startInBackground(
  environment: Environment,
  command: string,
  options: ExecOptions,
  turnId: string,
): BackgroundCommand {
  const stop = new AbortController();
  const changes = new EventEmitter();
  let unread = "";
  let unreadChars = 0;
  let hasStreamed = false;
  let ending: string | undefined;
  let failure: unknown;

  function onOutput(text: string): void {
    unread += text;
    unreadChars += text.length;
    hasStreamed ||= text !== "";
    if (unread.length > 2 * MAX_OUTPUT_CHARS) unread = tail(unread, MAX_OUTPUT_CHARS);
    changes.emit("change");
  }

  async function run(): Promise<void> {
    try {
      const result = await environment.exec(command, { ...options, signal: stop.signal, onOutput });
      const notes = hasStreamed ? (result.notes ?? []).map((note) => `[${note}]`) : [];
      // An environment need not stream. Its output then has the notes too.
      if (!hasStreamed) onOutput(result.output);
      ending = [...notes, endingNote(result, options.timeoutMs)].join("\n");
    } catch (error) {
      if (!stop.signal.aborted) failure = error;
      ending = stop.signal.aborted ? "[Stopped]" : `[Failed: ${errorMessage(error)}]`;
    }
    changes.emit("change");
  }
  const ended = run();

  return {
    id: randomBytes(4).toString("hex"),
    turnId,
    isRunning: () => ending === undefined,
    failure: () => failure,
    async wait(ms, signal, orOutput = false) {
      const timeUp = new AbortController();
      const timer = setTimeout(() => timeUp.abort(), ms);
      const until = AbortSignal.any([signal, timeUp.signal]);
      while (ending === undefined && !(orOutput && unread) && !until.aborted) {
        await once(changes, "change", { signal: until }).catch(() => {});
      }
      clearTimeout(timer);
    },
    read() {
      const text = tail(unread, MAX_OUTPUT_CHARS);
      const lost = unreadChars - text.length;
      unread = "";
      unreadChars = 0;
      const state = ending ?? (text ? "[Still running]" : "[Still running, with no new output]");
      return withNotes(text, [...(lost ? [lossNote(lost)] : []), state]);
    },
    stop(options) {
      stop.abort(options?.discard ? new DOMException("The command's turn was undone.", "Discarded") : undefined);
      return ended;
    },
  };
}
