import { clip } from "../../kit.ts";

export interface BoardTask {
  id: string;
  title: string;
  dependsOn: string[];
  owner?: string;
  result?: string;
}

/** What a team shares. Every function here changes it in place, or throws what the model should read. */
export interface Board {
  members: { name: string; sessionId: string }[];
  tasks: BoardTask[];
  /** Messages since a person last spoke to the lead. */
  sent: number;
}

export const LEAD = "lead";
const MOST_TASKS = 500;

export const emptyBoard = (): Board => ({ members: [], tasks: [], sent: 0 });

function taskNamed(board: Board, id: string): BoardTask {
  const task = board.tasks.find((each) => each.id === id);
  if (!task)
    throw new Error(
      `there is no task ${clip(id, 80)}. The board has: ${clip(board.tasks.map((each) => each.id).join(", "), 1000) || "none"}`,
    );
  return task;
}

const isDone = (task: BoardTask) => task.result !== undefined;
const blockers = (board: Board, task: BoardTask) => task.dependsOn.filter((id) => !isDone(taskNamed(board, id)));

/** A chain of dependencies from `from` to `to`, if there is one. */
function pathBetween(board: Board, from: string, to: string, seen = new Set<string>()): string[] | undefined {
  if (from === to) return [to];
  if (seen.has(from)) return undefined;
  seen.add(from);
  for (const next of taskNamed(board, from).dependsOn) {
    const rest = pathBetween(board, next, to, seen);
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
  if (!known && board.tasks.length >= MOST_TASKS) throw new Error(`the board holds at most ${MOST_TASKS} tasks`);
  const dependsOn = given.dependsOn ?? known?.dependsOn ?? [];
  for (const dependency of dependsOn) {
    const cycle = pathBetween(board, dependency, id);
    if (cycle) throw new Error(`that would make a cycle: ${[id, ...cycle].join(" → ")}`);
  }
  if (known) Object.assign(known, { title, dependsOn });
  else board.tasks.push({ id, title, dependsOn });
  return `Task ${id} is on the board.`;
}

/** The named task, or the first that is ready. */
export function claimTask(board: Board, who: string, id: string | undefined): string {
  const isReady = (task: BoardTask) => !task.owner && !blockers(board, task).length;
  const task = id === undefined ? board.tasks.find(isReady) : taskNamed(board, id);
  if (!task) return "No task is ready to be claimed.";
  if (isDone(task) || (task.owner && task.owner !== who))
    throw new Error(`task ${task.id} is ${isDone(task) ? "done" : `taken by ${task.owner}`}`);
  const waiting = blockers(board, task);
  if (waiting.length) throw new Error(`task ${task.id} waits for ${waiting.join(", ")}`);
  task.owner = who;
  const inputs = task.dependsOn.map((each) => `\nResult of ${each}: ${taskNamed(board, each).result}`);
  return `Task ${task.id} is yours: ${task.title}${inputs.join("")}`;
}

/** With a result the task is done; with none it is given back. The lead may do either to anyone's. */
export function leaveTask(board: Board, who: string, id: string, result: string | undefined): string {
  const task = taskNamed(board, id);
  if (who !== LEAD && task.owner !== who) throw new Error(`task ${id} is not yours; claim it first`);
  task.result = result;
  task.owner = result === undefined ? undefined : (task.owner ?? who);
  if (result === undefined) return `Task ${id} is free again.`;
  const freed = board.tasks.filter(
    (each) => each.dependsOn.includes(id) && !each.owner && !blockers(board, each).length,
  );
  return `Task ${id} is done.${freed.length ? ` Now ready: ${freed.map((each) => each.id).join(", ")}.` : ""}`;
}

export function describeBoard(board: Board): string {
  const lines = board.tasks.map((task) => {
    const waiting = blockers(board, task);
    const open = task.owner ? `taken by ${task.owner}` : waiting.length ? `waits for ${waiting.join(", ")}` : "ready";
    return `- ${task.id} ${clip(task.title, 200)} [${isDone(task) ? `done by ${task.owner}: ${clip(task.result!, 200)}` : open}]`;
  });
  return [
    `Team: ${[LEAD, ...board.members.map(({ name }) => name)].join(", ")}`,
    ...(lines.length ? lines : ["No tasks."]),
  ].join("\n");
}
