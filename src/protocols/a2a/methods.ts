import { ListTasksRequest, SendMessageRequest, Task, TaskState } from "@a2a-js/sdk";
import {
  PushNotificationNotSupportedError,
  RequestMalformedError,
  TaskNotCancelableError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import { clip } from "../../lib/text.ts";
import type { LinkFile } from "../files.ts";
import { isStop, type TurnEvent } from "../turn-events.ts";
import { listTasks } from "./list-tasks.ts";
import { answersIn, filesIn, newTaskCommand, type PARAMS } from "./request.ts";
import { createUpdates, replyOf, stateOf, type TaskRecord, taskOf } from "./task.ts";
import type { Running, Tasks } from "./tasks.ts";

type Params = Record<string, unknown>;

export type Outcome = { result: unknown } | { stream: AsyncIterable<object> };

const isOver = (task: TaskRecord): boolean => task.stop !== undefined && replyOf(task)?.status !== "suspended";

const lengthOf = (params: Params): number | undefined => (params.historyLength as number | null) ?? undefined;

async function* streamOf(
  { record, events }: { record: TaskRecord; events: AsyncIterable<TurnEvent> | TurnEvent[] },
  linkFile: LinkFile,
  length?: number,
): AsyncIterable<object> {
  yield { task: Task.toJSON(taskOf(record, linkFile, length)) };
  const updatesOf = createUpdates(record, linkFile);
  for await (const event of events) {
    // Only this stream has failed, not the task. The client can ask for the task again.
    if (event.type === "failure" && isStreamFailure(event)) throw event.error;
    yield* updatesOf(event);
  }
}

const isStreamFailure = ({ error }: Extract<TurnEvent, { type: "failure" }>): boolean =>
  ["closed", "slow_client", "store_unavailable"].includes(error.code);

/** A2A's methods. Their parameters are already checked. A lost connection does not cancel a task; `CancelTask` does. */
export function methodsOf(
  tasks: Tasks,
  linkFile: LinkFile,
): Record<keyof typeof PARAMS, (params: Params) => Promise<Outcome>> {
  async function find(id: unknown): Promise<TaskRecord> {
    const task = await tasks.get(String(id));
    if (!task) throw new TaskNotFoundError(`There is no task "${clip(String(id), 80)}".`);
    return task;
  }

  async function send({ message, configuration }: SendMessageRequest): Promise<Running> {
    if (configuration?.taskPushNotificationConfig) throw new PushNotificationNotSupportedError();
    if (!message!.taskId) return tasks.run(newTaskCommand(message!));
    const task = await find(message!.taskId);
    if (message!.contextId && message!.contextId !== task.sessionId) {
      throw new RequestMalformedError("params.message.contextId is not the context of params.message.taskId.");
    }
    const pending = replyOf(task)?.pending;
    if (!pending?.length) {
      throw new UnsupportedOperationError(
        "The task requires no input. Leave out taskId to start another in its context.",
      );
    }
    return tasks.run(
      { sessionId: task.sessionId, input: filesIn(message!), answers: answersIn(message!, pending) },
      task,
    );
  }

  return {
    async SendMessage(params) {
      const request = SendMessageRequest.fromJSON(params);
      let { record, events } = await send(request);
      if (!request.configuration?.returnImmediately) {
        for await (const event of events) {
          if (event.type === "failure" && isStreamFailure(event)) throw event.error;
          if (isStop(event)) record = { ...record, stop: event, at: Date.now() };
        }
      }
      return { result: { task: Task.toJSON(taskOf(record, linkFile, request.configuration?.historyLength)) } };
    },
    async SendStreamingMessage(params) {
      const request = SendMessageRequest.fromJSON(params);
      return { stream: streamOf(await send(request), linkFile, request.configuration?.historyLength) };
    },
    GetTask: async (params) => ({ result: Task.toJSON(taskOf(await find(params.id), linkFile, lengthOf(params))) }),
    async CancelTask(params) {
      const task = await find(params.id);
      if (replyOf(task)?.status === "interrupted") return { result: Task.toJSON(taskOf(task, linkFile)) };
      if (isOver(task)) throw new TaskNotCancelableError("The task has already ended.");
      return { result: Task.toJSON(taskOf(await tasks.cancel(task), linkFile)) };
    },
    async SubscribeToTask(params) {
      const record = await find(params.id);
      if (isOver(record)) throw new UnsupportedOperationError("The task has already ended. Use GetTask.");
      return { stream: streamOf({ record, events: record.stop ? [] : await tasks.watch(record) }, linkFile) };
    },
    async ListTasks(params) {
      const query = ListTasksRequest.fromJSON(params);
      if (query.status === TaskState.UNRECOGNIZED) throw new RequestMalformedError("params.status is no task state.");
      const since = query.statusTimestampAfter ? Date.parse(query.statusTimestampAfter) : 0;
      const [start, pageSize] = [Number(query.pageToken), query.pageSize ?? 50];
      const { page, total } = await listTasks(tasks, {
        sessionId: query.contextId || undefined,
        matches: (task) => task.at >= since && (!query.status || stateOf(task) === query.status),
        start,
        pageSize,
      });
      return {
        result: {
          tasks: page.map((task) =>
            Task.toJSON(taskOf(task, linkFile, query.historyLength, query.includeArtifacts === true)),
          ),
          nextPageToken: start + pageSize < total ? String(start + pageSize) : "",
          pageSize,
          totalSize: total,
        },
      };
    },
  };
}
