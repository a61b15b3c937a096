import type { RemoteAgent } from "../../../src/client/index.ts";
import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Collapsible } from "../ui/parts.tsx";

const MARKS = { pending: "circle", in_progress: "play", completed: "check" } as const;

interface Todo {
  content: string;
  status: keyof typeof MARKS;
}

/** Any plugin may use the name `todos`, so the shape is checked. */
const isTodo = (value: Partial<Todo> | null): value is Todo =>
  typeof value?.content === "string" && Object.hasOwn(MARKS, String(value.status));

export async function readPlan(agent: RemoteAgent, sessionId: string, values: Record<string, unknown>) {
  const path = values["belay:plan"] ?? values.plan;
  return typeof path === "string" ? (await agent.files({ sessionId }).read(path)).text : undefined;
}

/** The task list and the plan, which stay in sight above the message box. */
export function Dock({ todos: given, plan }: { todos: unknown; plan: unknown }) {
  const todos = Array.isArray(given) ? given.filter(isTodo) : [];
  const hasPlan = typeof plan === "string" && plan !== "";
  if (!todos.length && !hasPlan) return null;
  const done = todos.filter(({ status }) => status === "completed").length;
  const next = todos.find(({ status }) => status === "in_progress") ?? todos.find(({ status }) => status === "pending");

  return (
    <div class="dock">
      {hasPlan && (
        <Collapsible
          summary={
            <>
              <Icon name="file" />
              <b>{t("plan")}</b>
              <span class="gist">
                {plan
                  .trim()
                  .split("\n", 1)[0]!
                  .replace(/^#+\s*/, "")}
              </span>
            </>
          }
        >
          <div class="dock-body" tabIndex={0}>
            <Markdown text={plan} />
          </div>
        </Collapsible>
      )}
      {todos.length > 0 && (
        <Collapsible
          summary={
            <>
              <Icon name="list" />
              <b>{t("todos")}</b>
              <span class="figure">{`${done}/${todos.length}`}</span>
              <span class="gist">{next?.content}</span>
            </>
          }
        >
          <ul class="dock-body todos" tabIndex={0}>
            {todos.map(({ content, status }) => (
              <li class={status}>
                <span role="img" aria-label={t(status)}>
                  <Icon name={MARKS[status]} />
                </span>
                {content}
              </li>
            ))}
          </ul>
        </Collapsible>
      )}
    </div>
  );
}
