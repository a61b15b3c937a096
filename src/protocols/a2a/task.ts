import { Message, Role, Task, TaskState, TaskStatus } from "@a2a-js/sdk";
import type { Reply } from "../../core/event.ts";
import type { MessageWithFiles } from "../../core/message.ts";
import { describePending } from "../answers.ts";
import type { LinkFile } from "../files.ts";
import type { TurnEvent, TurnStop } from "../turn-events.ts";
import { wirePartOf } from "./wire.ts";

/** The parts of a turn that an A2A task shows. */
export interface TaskRecord {
  sessionId: string;
  turnId: string;
  input: Pick<MessageWithFiles, "role" | "content">[];
  /** Absent while it is queued or running. */
  stop?: TurnStop;
  /** When it last changed, in milliseconds since 1970. */
  at: number;
}

type Ids = Pick<TaskRecord, "sessionId" | "turnId">;

const ANSWER = "answer";

/** A task's id includes its session's, so any node can find it. The lookup covers only the caller's own sessions. */
export const taskIdOf = ({ sessionId, turnId }: Ids): string =>
  `${turnId}.${Buffer.from(sessionId).toString("base64url")}`;

export function idsOf(taskId: string): Ids | undefined {
  const [, turnId, session] = /^(.{1,256})\.([\w-]{1,1400})$/.exec(taskId) ?? [];
  return turnId && session ? { turnId, sessionId: Buffer.from(session, "base64url").toString() } : undefined;
}

const STATES = {
  completed: TaskState.TASK_STATE_COMPLETED,
  suspended: TaskState.TASK_STATE_INPUT_REQUIRED,
  interrupted: TaskState.TASK_STATE_CANCELED,
};

export function stateOf({ stop }: TaskRecord): TaskState {
  if (!stop) return TaskState.TASK_STATE_WORKING;
  return stop.type === "failure" ? TaskState.TASK_STATE_FAILED : STATES[stop.reply.status];
}

export const replyOf = ({ stop }: TaskRecord): Reply<unknown> | undefined =>
  stop?.type === "reply" ? stop.reply : undefined;

function statusOf(record: TaskRecord): TaskStatus {
  const { stop } = record;
  const pending = replyOf(record)?.pending ?? [];
  const questionParts = pending.length ? [{ text: describePending(pending) }, { data: { pending } }] : undefined;
  const parts = stop?.type === "failure" ? [{ text: stop.error.message }] : questionParts;
  const messageId = `${record.turnId}-${pending[0]?.id ?? "status"}`;
  const message = parts && {
    messageId,
    taskId: taskIdOf(record),
    contextId: record.sessionId,
    role: "ROLE_AGENT",
    parts,
  };
  return TaskStatus.fromJSON({ state: stateOf(record), message, timestamp: new Date(record.at).toISOString() });
}

function metadataOf({ stop }: TaskRecord): object | undefined {
  if (stop?.type === "failure") return { code: stop.error.code };
  return stop && { usage: stop.reply.usage, ...(stop.reply.stopReason && { stopReason: stop.reply.stopReason }) };
}

/** Each file that the turn handed over is an artifact with one part. */
function fileArtifacts(record: TaskRecord, linkFile: LinkFile): object[] {
  return (replyOf(record)?.files ?? []).flatMap((file) => {
    const { name, path, mediaType, size, url } = linkFile(record.sessionId, file);
    const parts = [{ url, filename: name, mediaType }];
    return url ? [{ artifactId: `file:${path}`, name, parts, metadata: { path, size } }] : [];
  });
}

export function taskOf(record: TaskRecord, linkFile: LinkFile, historyLength = Infinity, withArtifacts = true): Task {
  const [id, contextId] = [taskIdOf(record), record.sessionId];
  const text = withArtifacts ? replyOf(record)?.text : undefined;
  const history = record.input.map(({ role, content }, index) => ({
    ...Message.fromJSON({ messageId: `${record.turnId}-${index}`, taskId: id, contextId }),
    role: role === "user" ? Role.ROLE_USER : Role.ROLE_AGENT,
    parts: (Array.isArray(content) ? content : [{ type: "text" as const, text: content ?? "" }]).map(wirePartOf),
  }));
  const answer = text ? [{ artifactId: ANSWER, name: ANSWER, parts: [{ text }] }] : [];
  const artifacts = [...answer, ...(withArtifacts ? fileArtifacts(record, linkFile) : [])];
  return {
    ...Task.fromJSON({ id, contextId, artifacts, metadata: metadataOf(record) }),
    status: statusOf(record),
    history: historyLength > 0 ? history.slice(-historyLength) : [],
  };
}

/** Converts each event to stream responses. The answer is one artifact, which a later message or attempt replaces. */
export function createUpdates(record: TaskRecord, linkFile: LinkFile): (event: TurnEvent) => object[] {
  const ids = { taskId: taskIdOf(record), contextId: record.sessionId };
  let block: string | undefined;
  let sentText = "";

  function artifact(text: string, append: boolean, more: object = {}): object {
    sentText = append ? sentText + text : text;
    return {
      artifactUpdate: { ...ids, artifact: { artifactId: ANSWER, name: ANSWER, parts: [{ text }] }, append, ...more },
    };
  }

  return (event) => {
    switch (event.type) {
      case "text_delta": {
        const append = block === event.id;
        block = event.id;
        return [artifact(event.delta, append)];
      }
      case "model_call_end":
        block = undefined;
        return [];
      case "model_retry":
        if (block === undefined) return [];
        block = undefined;
        return [artifact("", false, { metadata: { retry: event.reason } })];
      case "reply":
      case "failure": {
        const stopped = { ...record, stop: event, at: Date.now() };
        const text = replyOf(stopped)?.text ?? "";
        const status = TaskStatus.toJSON(statusOf(stopped));
        const alreadySent = text === sentText;
        const last = text || sentText ? [artifact(alreadySent ? "" : text, alreadySent, { lastChunk: true })] : [];
        const files = fileArtifacts(stopped, linkFile).map((file) => ({
          artifactUpdate: { ...ids, artifact: file, lastChunk: true },
        }));
        return [...last, ...files, { statusUpdate: { ...ids, status, metadata: metadataOf(stopped) } }];
      }
      default:
        return [];
    }
  };
}
