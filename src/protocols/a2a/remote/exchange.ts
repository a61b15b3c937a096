import { setTimeout as sleep } from "node:timers/promises";
import { CancelTaskRequest, GetTaskRequest, type Message, SendMessageRequest } from "@a2a-js/sdk";
import type { Client } from "@a2a-js/sdk/client";
import type { EventBody } from "../../../core/event.ts";
import type { Reading } from "./reading.ts";

/** How long an abort waits to learn the task's id, and then for its cancellation. */
const PATIENCE_MS = 2000;

/** With its pauses, about fifteen seconds: enough for a server to restart. */
const FAILED_POLLS = 12;

/** Sends one message and reads its task to a stop. A task that is left before then is cancelled. */
export async function* exchange(
  client: Client,
  message: Message,
  reading: Reading,
  signal: AbortSignal,
): AsyncIterable<EventBody> {
  signal.throwIfAborted();
  try {
    yield* stream(client, message, reading, signal);
    yield* poll(client, reading, signal);
  } finally {
    if (reading.taskId && !reading.stopped) {
      const request = CancelTaskRequest.fromJSON({ id: reading.taskId });
      // The caller has given up either way, so a refusal changes nothing.
      await client.cancelTask(request, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {});
    }
  }
}

async function* stream(
  client: Client,
  message: Message,
  reading: Reading,
  signal: AbortSignal,
): AsyncIterable<EventBody> {
  const line = new AbortController();
  // A task can be cancelled only by its id, which comes with the first event.
  const hangUp = (): void => void setTimeout(() => line.abort(), reading.taskId ? 0 : PATIENCE_MS).unref();
  signal.addEventListener("abort", hangUp);
  try {
    const request = { ...SendMessageRequest.fromJSON({}), message };
    for await (const { payload } of client.sendMessageStream(request, { signal: line.signal })) {
      // A task that is continued may first be shown as it stood, still requiring input.
      const stale = Boolean(message.taskId) && !reading.taskId && payload?.$case === "task";
      const events = reading.read(payload);
      signal.throwIfAborted();
      yield* events;
      if (reading.stopped && !stale) return;
    }
  } catch (error) {
    if (signal.aborted || !reading.taskId) throw error;
  } finally {
    signal.removeEventListener("abort", hangUp);
    line.abort();
  }
  if (!reading.stopped && !reading.taskId) throw new Error("it answered with neither a task nor a message");
}

/** For a stream that broke off, and an agent that answers before its task has stopped. */
async function* poll(client: Client, reading: Reading, signal: AbortSignal): AsyncIterable<EventBody> {
  for (let pause = 50, failures = 0; !reading.stopped; pause = Math.min(pause * 2, 2000)) {
    await sleep(pause, undefined, { signal });
    try {
      const value = await client.getTask(GetTaskRequest.fromJSON({ id: reading.taskId, historyLength: 0 }), { signal });
      failures = 0;
      yield* reading.read({ $case: "task", value });
    } catch (error) {
      const gone = error instanceof Error && error.name === "TaskNotFoundError";
      if (signal.aborted || gone || ++failures >= FAILED_POLLS) throw error;
    }
  }
}
