import { isTaskLive, type ToolContext } from "../../core/context.ts";
import type { Tool } from "../../core/tool.ts";
import type { OpenCall } from "../../session/control.ts";
import type { Run } from "../run.ts";
import type { CallChildren } from "./children.ts";

// A background call is a child session whose one turn makes that call, as `session.run` does. So its approval, its
// recovery and the delivery of its result are those of any child.

const MAX_BACKGROUND_CALLS = 100;

export const isBackgroundTool = ({ background }: Tool): boolean =>
  background === true || typeof background === "number";

/** Only a model's own call goes to the background. One that began here, before the tool was changed, ends here. */
export function goesToBackground({ journal }: Run, call: OpenCall, tool: Tool): boolean {
  return isBackgroundTool(tool) && !call.step && !call.started && !journal.control.turn!.settings.run;
}

/** The reason to refuse one more background call, if there is one. */
export function tooManyInBackground({ children }: ToolContext, { name }: Tool): string | undefined {
  if (children.list().filter((task) => task.isTool && isTaskLive(task)).length < MAX_BACKGROUND_CALLS) return undefined;
  return `${name} was not run: at most ${MAX_BACKGROUND_CALLS} calls are in the background at once. Wait for one, or stop one with task_cancel.`;
}

/** Starts the call in a child session, and makes it wait for that child as long as the tool says. */
export function startInBackground(children: CallChildren, { name, args }: OpenCall, tool: Tool): void {
  const waitMs = typeof tool.background === "number" ? tool.background : 0;
  // The child's call passes middleware too, so it starts from the model's arguments. Otherwise a rewrite would apply twice.
  children.commit(children.startTool({ name, args }, tool.name, waitMs));
}
