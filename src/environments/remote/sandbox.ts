import { randomUUID } from "node:crypto";
import { BelayError, messageOf } from "../../core/errors.ts";
import type { Sandbox, SandboxProvider } from "../../core/sandbox-provider.ts";
import type { ExecOptions, ExecResult } from "../../core/workspace.ts";
import { unlessAborted } from "../../lib/abort.ts";
import { MAX_DELAY_MS } from "../../lib/check.ts";
import { createOutputBuffer } from "../process/output.ts";
import { inShell } from "../process/shell.ts";
import type { Closable } from "../scopes.ts";
import { inOwnGroup, KILL_PID } from "./scripts.ts";

const STOP_TIMEOUT_MS = 10_000;

export type Room = Parameters<SandboxProvider["open"]>[0];

/** A sandbox on another machine, whose `exec` keeps every promise of `ExecOptions`. */
export interface RemoteSandbox extends Closable, Pick<Sandbox, "upload" | "download"> {
  exec(command: string, options: ExecOptions): Promise<ExecResult>;
}

/** Few services can stop a command with all that it started. So it notes its group in a file, for a second command. */
async function execStoppably(sandbox: Sandbox, command: string, options: ExecOptions): Promise<ExecResult> {
  const { env, signal, onOutput } = options;
  signal?.throwIfAborted();
  const file = `/tmp/.belay-${randomUUID()}`;
  const notePid = [`echo $pid > ${file}`, `[ -e ${file}.stop ] && ${KILL_PID}`];
  const script = [...inOwnGroup(inShell(command), notePid), `rm -f ${file} ${file}.stop; exit $status`].join("\n");
  const stopScript = `: > ${file}.stop; pid=$(cat ${file}) && ${KILL_PID}`;

  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), Math.min(options.timeoutMs, MAX_DELAY_MS));
  const stopped = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
  const givenUp = new AbortController();
  const buffer = createOutputBuffer(options.maxOutputChars);
  let hasStreamed = false;
  function take(text: string): void {
    hasStreamed = true;
    buffer.add(text);
    onOutput?.(text);
  }
  const running = Promise.resolve().then(() =>
    sandbox.exec(script, {
      env,
      maxOutputChars: options.maxOutputChars,
      timeoutMs: Math.min(options.timeoutMs + STOP_TIMEOUT_MS, MAX_DELAY_MS),
      signal: givenUp.signal,
      onOutput: take,
    }),
  );

  /** A provider need not stream, nor bound what it returns. */
  function outputOf(result: ExecResult | undefined) {
    if (!hasStreamed && result?.output) take(result.output);
    if (!result || result.droppedChars) return buffer.result();
    const whole = createOutputBuffer(options.maxOutputChars);
    whole.add(result.output);
    return whole.result();
  }

  try {
    const result = await unlessAborted(stopped, running);
    // The notes of a provider that does not stream are passed on with its output.
    const notes = hasStreamed ? result.notes : undefined;
    return { ...outputOf(result), ...(notes && { notes }), exitCode: result.exitCode, timedOut: result.timedOut };
  } catch (error) {
    if (!stopped.aborted) throw error;
    const killed = async () => {
      await sandbox.exec(stopScript, { timeoutMs: STOP_TIMEOUT_MS });
      return running;
    };
    const output = outputOf(await unlessAborted(AbortSignal.timeout(STOP_TIMEOUT_MS), killed()).catch(() => undefined));
    givenUp.abort();
    signal?.throwIfAborted();
    return { ...output, exitCode: null, timedOut: true };
  } finally {
    clearTimeout(timer);
  }
}

export async function openFromProvider(provider: SandboxProvider, room: Room): Promise<RemoteSandbox> {
  let sandbox: Sandbox;
  try {
    sandbox = await provider.open(room);
  } catch (cause) {
    throw new BelayError("sandbox_error", `The sandbox could not be started: ${messageOf(cause)}`, { cause });
  }
  return {
    hasEnded: () => false,
    exec: (command, options) => execStoppably(sandbox, command, options),
    upload: (path, bytes) => sandbox.upload(path, bytes),
    download: (path) => sandbox.download(path),
    async close() {
      await sandbox.close();
    },
  };
}
