import { check, defineState, type Plugin, type Tool } from "../../kit.ts";

interface Todo {
  content: string;
  status: "pending" | "in_progress" | "completed";
}

const MAX_TODOS = 100;
const MARKS = { pending: " ", in_progress: "~", completed: "x" };
const list = defineState<Todo[]>("belay:todos", []);

const write: Tool<{ todos: Todo[] }> = {
  name: "todo_write",
  description: "Replace your task list. Use for work of several steps.",
  input: {
    type: "object",
    properties: {
      todos: {
        type: "array",
        items: {
          type: "object",
          properties: { content: { type: "string" }, status: { type: "string", enum: Object.keys(MARKS) } },
          required: ["content", "status"],
        },
      },
    },
    required: ["todos"],
  },
  strict: true,
  effect: "idempotent",
  readOnly: true,
  run(args, ctx) {
    if (args.todos.length > MAX_TODOS) throw new Error(`the list holds at most ${MAX_TODOS} tasks; merge some`);
    const todos = args.todos.map(({ content, status }) => ({ content, status }));
    list.set(ctx, todos);
    ctx.emit("todos", todos);
    return `Saved: ${todos.filter(({ status }) => status === "completed").length} of ${todos.length} done.`;
  },
};

/**
 * A task list that the model keeps, which outlasts compaction and restarts.
 *
 * @example
 * const plugins = [todos()];
 */
export function todos(settings: Record<string, never> = {}): Plugin {
  check.settings("todos", settings, check.object({}));
  return {
    name: "todos",
    tools: [write],
    afterCompaction(ctx) {
      const saved = list.get(ctx);
      // In a session of format 1, this may be a user's own value named `todos`.
      if (!Array.isArray(saved) || !saved.every((todo) => Object.hasOwn(MARKS, todo?.status))) return undefined;
      const lines = saved.map(({ content, status }) => `- [${MARKS[status]}] ${content}`);
      return lines.length ? `Your task list (~ is in progress):\n${lines.join("\n")}` : undefined;
    },
  };
}
