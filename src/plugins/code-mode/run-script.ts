import { setTimeout as delay } from "node:timers/promises";
import { clip, errorMessage, head, isRecord, linkedController, MAX_DELAY_MS } from "../../kit.ts";
import { type Batch, guestSource, type Outcome, type Start } from "./guest.ts";

const MB = 1024 * 1024;
const MAX_CALLS = 1000;
const MAX_CODE_CHARS = 100_000;
const MAX_OUTPUT_CHARS = 100_000;
/** For one call's result, and for the arguments of the calls that start together. */
const MAX_TRANSFER_MB = 16;
const WORKER_RETRY_MS = 50;

export interface ScriptLimits {
  timeoutMs: number;
  memoryMb: number;
}

/** What a script may use of the workflow that runs it. */
export interface ScriptHost {
  signal: AbortSignal;
  call(name: string, args: Record<string, unknown>): Promise<unknown>;
  /** The script computes until `done` resolves, and may make more calls by then. */
  busy(done: Promise<void>): void;
}

const tooSlow = ({ timeoutMs }: ScriptLimits) =>
  `The script was stopped, because it computed for too long (the limit is ${timeoutMs} ms). Look for a loop that never ends.`;

/** Counts the time that the script computes, and not the time that it waits for tools. */
function createStopwatch(limitMs: number, onExpired: () => void) {
  let leftMs = limitMs;
  let running: { since: number; timer: NodeJS.Timeout } | undefined;
  return {
    start() {
      running ??= { since: performance.now(), timer: setTimeout(onExpired, Math.max(0, leftMs)) };
    },
    stop() {
      if (!running) return;
      clearTimeout(running.timer);
      leftMs -= performance.now() - running.since;
      running = undefined;
    },
  };
}

/** The script's calls. Their outcomes are taken one at a time, in the order in which they came. */
function createCalls(host: ScriptHost, onOutcome: () => void) {
  const unanswered = new Map<number, string>();
  const outcomes: Outcome[] = [];
  let wake = () => {};

  function add(outcome: Outcome): void {
    outcomes.push(outcome);
    onOutcome();
    wake();
  }

  return {
    unanswered,
    hasOutcome: () => outcomes.length > 0,
    start({ id, name, args }: Batch["calls"][number]): void {
      unanswered.set(id, name);
      host.call(name, JSON.parse(args)).then(
        (value) => add({ id, json: JSON.stringify(value) }),
        (error) => {
          const code = isRecord(error) && typeof error.code === "string" ? error.code : undefined;
          add({ id, error: { message: errorMessage(error), code } });
        },
      );
    },
    async next(): Promise<Outcome> {
      if (!outcomes.length) await new Promise<void>((resolve) => (wake = resolve));
      const outcome = outcomes.shift()!;
      unanswered.delete(outcome.id);
      return outcome;
    },
  };
}

/** Runs `source` in a worker thread. `run` refuses when all its workers are taken, so this waits for one. */
async function runInWorker(
  source: string,
  functions: { begin(): void; settle(): void; exchange(batch: Batch): Promise<Outcome | undefined> },
  { memoryMb }: ScriptLimits,
  signal: AbortSignal,
): Promise<void> {
  const { run } = await import("run");
  const limits = {
    // Its own time-out would count the tools' time too.
    timeoutMs: MAX_DELAY_MS,
    memoryLimitBytes: memoryMb * MB,
    maxSourceBytes: MB,
    maxConsoleOutputBytes: 1,
    maxBridgeRequests: 2 * (MAX_CALLS + 1) + 1,
    maxHostFunctionArgumentsBytes: MAX_TRANSFER_MB * MB,
    maxHostFunctionOutputBytes: MAX_TRANSFER_MB * MB,
    // It keeps every result until the script ends.
    maxContinuationBytes: 256 * MB,
  };
  for (;;) {
    try {
      return void (await run({ source, hostFunctions: { belayHost: functions }, limits, abortSignal: signal }));
    } catch (error) {
      if (!isRecord(error) || error.code !== "RUN_CONCURRENCY_LIMIT") throw error;
    }
    await delay(WORKER_RETRY_MS, undefined, { signal });
  }
}

function describeFailure(error: unknown, code: string, limits: ScriptLimits): string {
  const message = clip(errorMessage(error), 8000);
  if (!(error instanceof Error)) return message;
  // QuickJS also stops a script after a fixed number of operations.
  if ("code" in error && error.code === "RUN_TIMEOUT") return tooSlow(limits);
  if (error.name === "InternalError" && /out of memory/.test(message))
    return `The script needed more than ${limits.memoryMb} MB of memory.`;
  const lineCount = code.split("\n").length;
  const lines = [...(error.stack ?? "").matchAll(/run\.js:(\d+)/g)].map((match) => Number(match[1]));
  const line = lines.find((each) => each <= lineCount);
  return `${error.name}: ${message}${line ? ` (line ${line})` : ""}`;
}

function limitOutput(logged: string): string {
  if (logged.length <= MAX_OUTPUT_CHARS) return logged.trimEnd();
  return `${head(logged, MAX_OUTPUT_CHARS)}\n[… cut: a script gives at most ${MAX_OUTPUT_CHARS} characters …]`;
}

/** Runs a script in QuickJS, and gives what it logged and returned. If it fails, the error holds what it had logged. */
export async function runScript(code: string, start: Start, limits: ScriptLimits, host: ScriptHost): Promise<string> {
  if (code.length > MAX_CODE_CHARS) throw new Error(`A script has at most ${MAX_CODE_CHARS} characters.`);
  const { controller, unlink } = linkedController(host.signal);
  let stoppedBecause: string | undefined;
  let endComputing: (() => void) | undefined;
  let callCount = 0;
  let logged = "";

  function stop(reason: string): undefined {
    stoppedBecause ??= reason;
    controller.abort();
  }

  function beginComputing(): void {
    if (!endComputing && !controller.signal.aborted) host.busy(new Promise((resolve) => (endComputing = resolve)));
  }

  const stopwatch = createStopwatch(limits.timeoutMs, () => stop(tooSlow(limits)));
  const calls = createCalls(host, beginComputing);

  async function exchange(batch: Batch): Promise<Outcome | undefined> {
    if (logged.length <= MAX_OUTPUT_CHARS) logged += batch.logged;
    callCount += batch.calls.length;
    if (callCount > MAX_CALLS) return stop(`The script was stopped, because it may make at most ${MAX_CALLS} calls.`);
    for (const call of batch.calls) calls.start(call);
    if (batch.ended) return undefined;
    if (!calls.unanswered.size) return stop("The script waits for a promise that nothing will resolve.");
    stopwatch.stop();
    if (!calls.hasOutcome()) {
      endComputing?.();
      endComputing = undefined;
    }
    const outcome = await calls.next();
    if (!controller.signal.aborted) stopwatch.start();
    return outcome;
  }

  beginComputing();
  try {
    const source = guestSource(code, { ...start, maxOutputChars: MAX_OUTPUT_CHARS });
    await runInWorker(source, { begin: stopwatch.start, settle() {}, exchange }, limits, controller.signal);
  } catch (error) {
    host.signal.throwIfAborted();
    const reason = stoppedBecause ?? describeFailure(error, code, limits);
    throw new Error(logged ? `${reason}\nIt had logged:\n${limitOutput(logged)}` : reason);
  } finally {
    controller.abort();
    stopwatch.stop();
    endComputing?.();
    unlink();
  }

  const output = limitOutput(logged) || "The script logged and returned nothing.";
  if (!calls.unanswered.size) return output;
  const names = clip([...new Set(calls.unanswered.values())].join(", "), 500);
  return `${output}\n[The script ended without awaiting calls of ${names}. Each may have failed or not run: check before you repeat one.]`;
}
