import { clip } from "../../kit.ts";

export interface BoardTask {
  id: string;
  title: string;
  dependsOn: string[];
  owner?: string;
  result?: string;
}

/** A team's shared state. The functions below change it in place. They return, or throw, a message for the model. */
export interface Board {
  members: { name: string; sessionId: string }[];
  tasks: BoardTask[];
  /** How many messages the team has sent since a person last spoke to the lead. */
  sent: number;
}

export const LEAD = "lead";
const MAX_TASKS = 500;

export const emptyBoard = (): Board => ({ members: [], tasks: [], sent: 0 });

function getTask(board: Board, id: string): BoardTask {
  const task = board.tasks.find((each) => each.id === id);
  if (!task)
    throw new Error(
      `there is no task ${clip(id, 80)}. The board has: ${clip(board.tasks.map((each) => each.id).join(", "), 1000) || "none"}`,
    );
  return task;
}

const isDone = (task: BoardTask) => task.result !== undefined;
const blockers = (board: Board, task: BoardTask) => task.dependsOn.filter((id) => !isDone(getTask(board, id)));

/** A chain of dependencies from `from` to `to`, if there is one. */
function dependencyPath(board: Board, from: string, to: string, seen = new Set<string>()): string[] | undefined {
  if (from === to) return [to];
  if (seen.has(from)) return undefined;
  seen.add(from);
  for (const next of getTask(board, from).dependsOn) {
    const rest = dependencyPath(board, next, to, seen);
    if (rest) return [from, ...rest];
  }
  return undefined;
}

function freeId(board: Board): string {
  let number = board.tasks.length + 1;
  while (board.tasks.some(({ id }) => id === String(number))) number++;
  return String(number);
}

/** Adds a task, or changes the one with that id. */
export function putTask(board: Board, given: { id?: string; title?: string; dependsOn?: string[] }): string {
  const id = given.id ?? freeId(board);
  const known = board.tasks.find((task) => task.id === id);
  const title = given.title ?? known?.title;
  if (!title) throw new Error("a new task needs its text");
  if (!known && board.tasks.length >= MAX_TASKS) throw new Error(`the board holds at most ${MAX_TASKS} tasks`);
  const dependsOn = given.dependsOn ?? known?.dependsOn ?? [];
  for (const dependency of dependsOn) {
    const cycle = dependencyPath(board, dependency, id);
    if (cycle) throw new Error(`that would make a cycle: ${[id, ...cycle].join(" → ")}`);
  }
  if (known) Object.assign(known, { title, dependsOn });
  else board.tasks.push({ id, title, dependsOn });
  return `Task ${id} is on the board.`;
}

/** Claims the task `id` for `who`. With no id, claims the first task that is ready. */
export function claimTask(board: Board, who: string, id: string | undefined): string {
  const isReady = (task: BoardTask) => !task.owner && !blockers(board, task).length;
  const task = id === undefined ? board.tasks.find(isReady) : getTask(board, id);
  if (!task) return "No task is ready to be claimed.";
  if (isDone(task)) throw new Error(`task ${task.id} is done`);
  if (task.owner && task.owner !== who) throw new Error(`task ${task.id} is taken by ${task.owner}`);
  const waiting = blockers(board, task);
  if (waiting.length) throw new Error(`task ${task.id} waits for ${waiting.join(", ")}`);
  task.owner = who;
  const inputs = task.dependsOn.map((each) => `\nResult of ${each}: ${getTask(board, each).result}`);
  return `Task ${task.id} is yours: ${task.title}${inputs.join("")}`;
}

/**
 * Completes a task or, with no `result`, releases it. The lead may do this to any task, and a member only to its own.
 */
export function completeOrRelease(board: Board, who: string, id: string, result: string | undefined): string {
  const task = getTask(board, id);
  if (who !== LEAD && task.owner !== who) throw new Error(`task ${id} is not yours; claim it first`);
  task.result = result;
  task.owner = result === undefined ? undefined : (task.owner ?? who);
  if (result === undefined) return `Task ${id} is free again.`;
  const unblocked = board.tasks.filter(
    (each) => each.dependsOn.includes(id) && !each.owner && !blockers(board, each).length,
  );
  return `Task ${id} is done.${unblocked.length ? ` Now ready: ${unblocked.map((each) => each.id).join(", ")}.` : ""}`;
}

function describeStatus(board: Board, task: BoardTask): string {
  if (isDone(task)) return `done by ${task.owner}: ${clip(task.result!, 200)}`;
  if (task.owner) return `taken by ${task.owner}`;
  const waiting = blockers(board, task);
  return waiting.length ? `waits for ${waiting.join(", ")}` : "ready";
}

export function describeBoard(board: Board): string {
  const lines = board.tasks.map((task) => `- ${task.id} ${clip(task.title, 200)} [${describeStatus(board, task)}]`);
  return [
    `Team: ${[LEAD, ...board.members.map(({ name }) => name)].join(", ")}`,
    ...(lines.length ? lines : ["No tasks."]),
  ].join("\n");
}
