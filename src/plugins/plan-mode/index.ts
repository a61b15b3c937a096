import { check, defineState, digest, headTokens, type Plugin, readTextFile, type Tool } from "../../kit.ts";

/** How much of the plan is shown again after compaction. */
const RESTORED_TOKENS = 4000;

/** `null` until it is first switched. `session.setPlanMode` sets it by this name. */
const mode = defineState<boolean | null>("belay:planMode", null);
/** The plan's path, once there is one. */
const plan = defineState<string | null>("belay:plan", null);

const noArguments = { type: "object" };
const planning = { effect: "idempotent", readOnly: true } as const;

const enter: Tool = {
  ...planning,
  name: "plan_enter",
  description: "Start plan mode: investigate and plan before changing anything.",
  input: noArguments,
  strict: true,
  run(_, ctx) {
    mode.set(ctx, true);
    ctx.emit("planMode", true);
    return "Plan mode is on.";
  },
};

const write: Tool<{ content: string }> = {
  ...planning,
  name: "plan_write",
  description: "Save your plan as Markdown, replacing the last one.",
  input: { type: "object", properties: { content: { type: "string" } }, required: ["content"] },
  strict: true,
  async run({ content }, ctx) {
    const isSafeFileName = /^[a-z0-9][a-z0-9-]{0,63}$/.test(ctx.sessionId);
    const fileName = isSafeFileName ? ctx.sessionId : `_${digest(ctx.sessionId)}`;
    const path = `plans/${fileName}.md`;
    await ctx.workspace.write(path, content);
    plan.set(ctx, path);
    ctx.emit("plan", { path, content });
    return `Saved to ${path}.`;
  },
};

const exit: Tool = {
  ...planning,
  name: "plan_exit",
  description: "Ask the user to approve your plan and end plan mode.",
  input: noArguments,
  strict: true,
  approval: (_, ctx) => mode.get(ctx) === true,
  run(_, ctx) {
    if (!mode.get(ctx)) return "Plan mode was not on.";
    mode.set(ctx, false);
    ctx.emit("planMode", false);
    return "The plan is approved. Carry it out.";
  },
};

/**
 * A read-only phase. It denies tools rather than hiding them, so that switching keeps the provider's cache.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk" }), planMode()];
 */
export function planMode(settings: Record<string, never> = {}): Plugin {
  check.settings("planMode", settings, check.object({}));
  return {
    name: "planMode",
    inherits: [mode.name],
    // A child follows its parent's mode, and cannot leave it.
    prepare: (ctx) => (ctx.parent ? undefined : { tools: [enter, write, exit] }),
    guard: (call, ctx) =>
      !call.readOnly && ctx.values.get(mode.name) === true
        ? "plan mode is on, so nothing may be changed yet"
        : undefined,
    contextSources: [
      {
        name: "belay:plan mode",
        every: "step",
        load(ctx) {
          const on = mode.get(ctx);
          if (on === null) return undefined;
          if (!on) return "Plan mode is off.";
          const next = ctx.parent ? "Report what you find." : "Save a plan with plan_write, then call plan_exit.";
          return `Plan mode is on: only tools that read will run. ${next}`;
        },
      },
    ],
    async afterCompaction(ctx) {
      const path = plan.get(ctx);
      // In a session of format 1, this may be a user's own value named `plan`.
      if (typeof path !== "string" || !path.startsWith("plans/")) return undefined;
      const text = await readTextFile(ctx.workspace, path);
      return text ? `Your plan, in ${path}:\n${headTokens(text, RESTORED_TOKENS)}` : undefined;
    },
  };
}
