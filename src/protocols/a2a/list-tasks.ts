import { type TaskRecord, taskIdOf } from "./task.ts";
import type { Tasks } from "./tasks.ts";

interface TaskQuery {
  sessionId: string | undefined;
  matches(task: TaskRecord): boolean;
  start: number;
  pageSize: number;
}

/**
 * One page of the matching tasks, newest first, and how many match. It sorts only ids and times, and then reads the
 * page's sessions again, because the input and replies of all tasks may not fit in memory.
 */
export async function listTasks(tasks: Tasks, query: TaskQuery): Promise<{ page: TaskRecord[]; total: number }> {
  const all: { id: string; sessionId: string; at: number }[] = [];
  for await (const task of tasks.list(query.sessionId)) {
    if (query.matches(task)) all.push({ id: taskIdOf(task), sessionId: task.sessionId, at: task.at });
  }
  all.reverse().sort((a, b) => b.at - a.at);
  const listed = all.slice(query.start, query.start + query.pageSize);

  const page = new Map<string, TaskRecord | undefined>(listed.map(({ id }) => [id, undefined]));
  for (const sessionId of new Set(listed.map((task) => task.sessionId))) {
    for await (const task of tasks.list(sessionId)) {
      if (page.has(taskIdOf(task))) page.set(taskIdOf(task), task);
    }
  }
  return { page: [...page.values()].filter((task) => task !== undefined), total: all.length };
}
