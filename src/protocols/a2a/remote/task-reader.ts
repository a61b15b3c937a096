import { type Artifact, type Message, type StreamResponse, TaskState, type TaskStatus } from "@a2a-js/sdk";
import { BelayError, messageOf } from "../../../core/errors.ts";
import type { EventBody, Reply, StopReason } from "../../../core/event.ts";
import { isRecord } from "../../../core/json.ts";
import type { InputRequest } from "../../../core/permissions.ts";
import { noUsage, type Usage } from "../../../core/usage.ts";
import { clip } from "../../../lib/text.ts";
import { dataField, partOf } from "../wire.ts";

const STOP_REASONS: unknown[] = ["stop", "length", "refusal", "max_iters", "budget", "stuck"] satisfies StopReason[];
const KINDS: unknown[] = [
  "approval",
  "external",
  "question",
  "uncertain",
  "authorization",
] satisfies InputRequest["kind"][];
const ACTIVE_STATES = [TaskState.TASK_STATE_UNSPECIFIED, TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING];

export function reasonOf(error: unknown): string {
  const cause = error instanceof TypeError && error.cause ? `: ${messageOf(error.cause)}` : "";
  return clip(messageOf(error) + cause, 1000);
}

function textIn(holder: Message | Artifact | undefined): string {
  const parts = holder?.parts.map((wire) => {
    const part = partOf(wire);
    if (part?.type === "text") return part.text;
    return wire.content?.$case === "url" ? wire.content.value : `[${wire.filename || wire.mediaType || "file"}]`;
  });
  return parts?.join("") ?? "";
}

function usageIn(reported: unknown): Usage {
  if (!isRecord(reported)) return noUsage;
  const known = [...Object.keys(noUsage), "costUsd"].filter((key) => Number.isFinite(reported[key]));
  return { ...noUsage, ...Object.fromEntries(known.map((key) => [key, Math.max(0, reported[key] as number)])) };
}

const isRequest = (value: unknown): value is InputRequest =>
  isRecord(value) && typeof value.id === "string" && typeof value.tool === "string" && KINDS.includes(value.kind);

/** Collects the updates of one remote task, and converts them to Belay's events and reply. */
export interface TaskReader {
  readonly taskId: string | undefined;
  readonly contextId: string | undefined;
  /** The task has ended or requires input. */
  readonly stopped: boolean;
  read(payload: StreamResponse["payload"]): EventBody[];
  /** Ends the open text block. */
  close(): EventBody[];
  /** Throws `model_error` if the task failed. */
  reply(ids: Pick<Reply, "sessionId" | "turnId">): Reply<unknown>;
}

export function createTaskReader(name: string, turnId: string): TaskReader {
  const artifacts = new Map<string, string>();
  let task: { id?: string; contextId?: string } = {};
  let status: Pick<TaskStatus, "state" | "message"> | undefined;
  let metadata: Record<string, unknown> = {};
  let open: { artifactId: string; id: string } | undefined;
  let blocks = 0;
  let retries = 0;

  function close(): EventBody[] {
    const id = open?.id;
    open = undefined;
    return id ? [{ type: "text_end", id }] : [];
  }

  function write(artifactId: string, text: string, append: boolean): EventBody[] {
    const before = artifacts.get(artifactId) ?? "";
    const after = append ? before + text : text;
    artifacts.set(artifactId, after);
    const grows = after.startsWith(before);
    const delta = grows && !append ? after.slice(before.length) : text;
    if (!delta) return [];
    if (grows && open?.artifactId === artifactId) return [{ type: "text_delta", id: open.id, delta }];
    const ended = close();
    open = { artifactId, id: `${turnId}-${++blocks}` };
    return [...ended, { type: "text_start", id: open.id }, { type: "text_delta", id: open.id, delta }];
  }

  const isStopped = (): boolean => status !== undefined && !ACTIVE_STATES.includes(status.state);
  const answer = (): string => [...artifacts.values()].filter(Boolean).join("\n\n");

  /** An agent with no artifact answers in the message of its last status. */
  function statusMessageEvents(): EventBody[] {
    if (status?.state !== TaskState.TASK_STATE_COMPLETED || answer()) return [];
    return write("", textIn(status.message), false);
  }

  function read(payload: StreamResponse["payload"]): EventBody[] {
    switch (payload?.$case) {
      case "message":
        task = { contextId: payload.value.contextId || task.contextId };
        status = { state: TaskState.TASK_STATE_COMPLETED, message: payload.value };
        return statusMessageEvents();
      case "task": {
        const { value } = payload;
        task = value;
        status = value.status;
        metadata = { ...metadata, ...value.metadata };
        return [
          ...value.artifacts.flatMap((each) => write(each.artifactId, textIn(each), false)),
          ...statusMessageEvents(),
        ];
      }
      case "statusUpdate": {
        const { value } = payload;
        task = { id: value.taskId, contextId: value.contextId };
        status = value.status;
        metadata = { ...metadata, ...value.metadata };
        return statusMessageEvents();
      }
      case "artifactUpdate": {
        const { artifact, append, metadata: about } = payload.value;
        const events = write(artifact?.artifactId ?? "", textIn(artifact), append);
        if (typeof about?.retry !== "string") return events;
        open = undefined;
        return [{ type: "model_retry", id: turnId, attempt: ++retries, reason: about.retry }];
      }
      default:
        return [];
    }
  }

  function reply(ids: Pick<Reply, "sessionId" | "turnId">): Reply<unknown> {
    const base = { ...ids, text: answer(), usage: usageIn(metadata.usage), pending: [] };
    const statusText = textIn(status?.message);
    switch (status?.state) {
      case TaskState.TASK_STATE_COMPLETED: {
        const stopReason = STOP_REASONS.includes(metadata.stopReason) ? (metadata.stopReason as StopReason) : "stop";
        return { ...base, status: "completed", stopReason, output: undefined };
      }
      case TaskState.TASK_STATE_CANCELED:
        return { ...base, status: "interrupted" };
      case TaskState.TASK_STATE_INPUT_REQUIRED: {
        const listed = dataField(status.message, "pending");
        if (Array.isArray(listed) && listed.length && listed.every(isRequest)) {
          return { ...base, status: "suspended", pending: listed };
        }
        const question: InputRequest = { id: task.id!, kind: "question", tool: name, args: { question: statusText } };
        return { ...base, text: base.text || statusText, status: "suspended", pending: [question] };
      }
      default: {
        const what = status?.state === TaskState.TASK_STATE_AUTH_REQUIRED ? "needs other credentials" : "failed";
        throw new BelayError(
          "model_error",
          `The remote agent "${name}" ${what}: ${clip(statusText, 2000) || "it gave no reason"}`,
        );
      }
    }
  }

  return {
    get taskId() {
      return task.id;
    },
    get contextId() {
      return task.contextId;
    },
    get stopped() {
      return isStopped();
    },
    read,
    close,
    reply,
  };
}
