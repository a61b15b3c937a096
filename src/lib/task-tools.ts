import { isTaskLive, type Task, type ToolContext } from "../core/context.ts";
import type { Tool } from "../core/tool.ts";
import { clip } from "./text.ts";

const DEFAULT_WAIT_SECONDS = 600;

const id = { type: "string" };

const waitMs = (seconds: number = DEFAULT_WAIT_SECONDS) => Math.max(0, seconds) * 1000;

function latest(id: string, ctx: ToolContext): Task {
  const tasks = ctx.children.list();
  const task = tasks.findLast(({ sessionId }) => sessionId === id) ?? tasks.findLast(({ label }) => label === id);
  if (task) return task;
  const known = [...new Set(tasks.map(({ sessionId }) => sessionId))].join(", ");
  throw new Error(
    `there is no child with the id ${clip(id, 80)}. ${known ? `Yours are: ${clip(known, 2000)}` : "You have spawned none."}`,
  );
}

const output: Tool<{ id: string; timeout_seconds?: number }> = {
  name: "task_output",
  description: "Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.",
  input: { type: "object", properties: { id, timeout_seconds: { type: "number" } }, required: ["id"] },
  strict: true,
  deferred: true,
  effect: "read",
  run: ({ id, timeout_seconds: seconds }, ctx) => ctx.children.await(latest(id, ctx).id, waitMs(seconds)),
};

const list: Tool = {
  name: "task_list",
  description: "List your subagents and background tools, each with its id and status.",
  input: { type: "object" },
  strict: true,
  deferred: true,
  effect: "read",
  run(_, ctx) {
    const tasks = new Map(ctx.children.list().map((task) => [task.sessionId, task]));
    const lines = [...tasks.values()].map(({ sessionId, label, status }) => `- ${sessionId} (${label}): ${status}`);
    return lines.join("\n") || "You have spawned none.";
  },
};

const cancel: Tool<{ id: string }> = {
  name: "task_cancel",
  description: "Stop a subagent or tool that is working in the background.",
  input: { type: "object", properties: { id }, required: ["id"] },
  strict: true,
  deferred: true,
  effect: "idempotent",
  readOnly: true,
  run({ id }, ctx) {
    const { sessionId, status, isTool } = latest(id, ctx);
    const live = ctx.children.list().filter((task) => task.sessionId === sessionId && isTaskLive(task));
    if (!live.length) return `${sessionId} had already stopped: ${status}.`;
    for (const task of live) ctx.children.cancel(task.id);
    return `${sessionId} is being stopped.${isTool ? " It may have taken effect already: task_output tells." : ""}`;
  },
};

/** What the tools that reach a session's children share. */
export const childTasks = {
  /** `task_output`, `task_list` and `task_cancel`. */
  tools: [output, list, cancel] as Tool[],
  /** The latest task of the child with this session id or label. Throws an error that lists the children if there is none. */
  latest,
  /** A tool's `timeout_seconds` in milliseconds. The default is 10 minutes. */
  waitMs,
};
