import { setTimeout as sleep } from "node:timers/promises";
import { CancelTaskRequest, GetTaskRequest, type Message, SendMessageRequest } from "@a2a-js/sdk";
import type { Client } from "@a2a-js/sdk/client";
import type { EventBody } from "../../../core/event.ts";
import type { TaskReader } from "./task-reader.ts";

/** How long an abort waits to learn the task's id, and then for its cancellation. */
const CANCEL_TIMEOUT_MS = 2000;

/** How many polls in a row may fail. They take about fifteen seconds, enough for a server to restart. */
const MAX_FAILED_POLLS = 12;

/** Sends one message and reads its task until it stops. If the caller leaves earlier, the task is cancelled. */
export async function* runTask(
  client: Client,
  message: Message,
  reader: TaskReader,
  signal: AbortSignal,
): AsyncIterable<EventBody> {
  signal.throwIfAborted();
  try {
    yield* stream(client, message, reader, signal);
    yield* poll(client, reader, signal);
  } finally {
    if (reader.taskId && !reader.stopped) {
      const request = CancelTaskRequest.fromJSON({ id: reader.taskId });
      // The caller has already left, so a failure to cancel is ignored.
      await client.cancelTask(request, { signal: AbortSignal.timeout(CANCEL_TIMEOUT_MS) }).catch(() => {});
    }
  }
}

async function* stream(
  client: Client,
  message: Message,
  reader: TaskReader,
  signal: AbortSignal,
): AsyncIterable<EventBody> {
  const connection = new AbortController();
  // A task can be cancelled only by its id, which comes with the first event.
  const disconnect = (): void =>
    void setTimeout(() => connection.abort(), reader.taskId ? 0 : CANCEL_TIMEOUT_MS).unref();
  signal.addEventListener("abort", disconnect);
  try {
    const request = { ...SendMessageRequest.fromJSON({}), message };
    for await (const { payload } of client.sendMessageStream(request, { signal: connection.signal })) {
      // A task that is continued may first be shown as it stood, still requiring input.
      const stale = Boolean(message.taskId) && !reader.taskId && payload?.$case === "task";
      const events = reader.read(payload);
      signal.throwIfAborted();
      yield* events;
      if (reader.stopped && !stale) return;
    }
  } catch (error) {
    if (signal.aborted || !reader.taskId) throw error;
  } finally {
    signal.removeEventListener("abort", disconnect);
    connection.abort();
  }
  if (!reader.stopped && !reader.taskId) throw new Error("it answered with neither a task nor a message");
}

/** Polls the task when its stream broke, or when the agent answered before the task stopped. */
async function* poll(client: Client, reader: TaskReader, signal: AbortSignal): AsyncIterable<EventBody> {
  for (let pause = 50, failures = 0; !reader.stopped; pause = Math.min(pause * 2, 2000)) {
    await sleep(pause, undefined, { signal });
    try {
      const value = await client.getTask(GetTaskRequest.fromJSON({ id: reader.taskId, historyLength: 0 }), { signal });
      failures = 0;
      yield* reader.read({ $case: "task", value });
    } catch (error) {
      const gone = error instanceof Error && error.name === "TaskNotFoundError";
      if (signal.aborted || gone || ++failures >= MAX_FAILED_POLLS) throw error;
    }
  }
}
