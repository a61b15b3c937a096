import { setTimeout as sleep } from "node:timers/promises";
import { CancelTaskRequest, GetTaskRequest, type Message, SendMessageRequest } from "@a2a-js/sdk";
import type { Client } from "@a2a-js/sdk/client";
import type { EventBody } from "../../../core/event.ts";
import type { Reading } from "./reading.ts";

const CANCEL_TIMEOUT_MS = 5000;

/** With its pauses, about fifteen seconds: enough for a server to restart. */
const FAILED_POLLS = 12;

/** Sends one message and reads its task to a stop. If the stream breaks off, the task is asked for instead. */
export async function* exchange(
  client: Client,
  message: Message,
  reading: Reading,
  signal: AbortSignal,
): AsyncIterable<EventBody> {
  try {
    for await (const { payload } of client.sendMessageStream(
      { ...SendMessageRequest.fromJSON({}), message },
      { signal },
    )) {
      // A task that is continued may first be shown as it stood, still requiring input.
      const stale = Boolean(message.taskId) && !reading.taskId && payload?.$case === "task";
      yield* reading.read(payload);
      if (reading.stopped && !stale) return;
    }
  } catch (error) {
    if (signal.aborted || !reading.taskId) throw error;
  }
  if (!reading.stopped && !reading.taskId) throw new Error("it answered with neither a task nor a message");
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

/** The caller has given up either way, so a refusal changes nothing. */
export async function cancel(client: Client, taskId: string): Promise<void> {
  const signal = AbortSignal.timeout(CANCEL_TIMEOUT_MS);
  await client.cancelTask(CancelTaskRequest.fromJSON({ id: taskId }), { signal }).catch(() => {});
}
