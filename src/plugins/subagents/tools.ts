import {
  type Agent,
  callAgent,
  childTasks,
  clip,
  digest,
  isBlank,
  isTaskLive,
  type Plugin,
  type Tool,
  type ToolContext,
  toJson,
} from "../../kit.ts";
import { type Catalog, formatProfileLine, GENERAL, offeredTo } from "./catalog.ts";
import { profileChain } from "./child.ts";
import type { Profile } from "./profile.ts";
import type { Subagent } from "./settings.ts";

/**
 * The id of a conversation with an external agent is `<agent id>@<hash>`. An external agent is one given as `agent`.
 */
const ID_SEPARATOR = "@";

const text = { type: "string" };
const timeout_seconds = { type: "number" };
const objectSchema = (properties: object, ...required: string[]) => ({ type: "object", properties, required });
const INPUTS = {
  spawn: objectSchema({ agent_id: text, task: text, timeout_seconds }, "agent_id", "task"),
  send: objectSchema({ id: text, message: text, timeout_seconds }, "id", "message"),
  none: { type: "object" },
};

export interface ToolSettings {
  catalog: Catalog;
  declared: Map<string, Subagent>;
  maxDepth: number;
  maxConcurrent: number;
}

async function callExternal(agent: Agent, id: string, task: string, ctx: ToolContext): Promise<string> {
  const label = id.slice(0, id.lastIndexOf(ID_SEPARATOR));
  // This session's id is part of the hash, so that a made-up id cannot reach someone else's conversation.
  const sessionId = `child-${digest(JSON.stringify([ctx.sessionId, id]), 24)}`;
  return `${label} (id ${id}) answered:\n${await callAgent(agent, label, task, ctx, { sessionId })}`;
}

function assertCanStart({ maxDepth, maxConcurrent }: ToolSettings, task: string, ctx: ToolContext): void {
  if (isBlank(task)) throw new Error("the task is empty");
  if ((ctx.parent?.depth ?? 0) >= maxDepth)
    throw new Error(`subagents nest only ${maxDepth} deep, so do this task yourself`);
  if (ctx.children.list().filter((child) => isTaskLive(child) && !child.isTool).length >= maxConcurrent) {
    throw new Error(`at most ${maxConcurrent} subagents run at once; start this one when another has finished`);
  }
}

async function findProfile(catalog: Catalog, id: string, ctx: ToolContext): Promise<Profile> {
  const profiles = await catalog(ctx);
  const profile = profiles.get(id) ?? (id === "general-purpose" ? profiles.get(GENERAL.id) : undefined);
  if (profile) return profile;
  const known = clip([...offeredTo(ctx, profiles).keys()].join(", "), 2000);
  throw new Error(`there is no subagent ${clip(id, 80)}. These exist: ${known}`);
}

const newChild = (profile: Profile, ctx: ToolContext) => ({
  label: profile.id,
  role: toJson({ subagent: [...profileChain(ctx), profile] }),
});

/** Starts the child of a workflow's `flow.agent`, within the same limits as `agent_spawn`. */
export function childStarter(settings: ToolSettings): NonNullable<Plugin["startChild"]> {
  return async ({ id = GENERAL.id, task, output }, ctx) => {
    const profile = await findProfile(settings.catalog, id, ctx);
    assertCanStart(settings, task, ctx);
    const agent = settings.declared.get(id)?.agent;
    if (!agent) return ctx.children.start({ input: task, child: newChild(profile, ctx), output });
    if (output) throw new Error(`${id} is an agent of its own and answers in text, so it takes no output schema`);
    return () => callAgent(agent, id, task, ctx, { sessionId: `child-${digest(ctx.idempotencyKey, 24)}` });
  };
}

export function subagentTools(settings: ToolSettings): Tool[] {
  const { catalog, declared } = settings;
  const externalAgent = (agentId: unknown) => declared.get(agentId as string)?.agent;
  const externalAgentOfConversation = (id: unknown) =>
    typeof id === "string" && id.includes(ID_SEPARATOR)
      ? externalAgent(id.slice(0, id.lastIndexOf(ID_SEPARATOR)))
      : undefined;

  const spawn: Tool<{ agent_id: string; task: string; timeout_seconds?: number }> = {
    name: "agent_spawn",
    description:
      'Give a self-contained task to a subagent with a fresh context. agent_id "general" has your tools. timeout_seconds 0 runs it in the background.',
    input: INPUTS.spawn,
    strict: true,
    parallel: true,
    // Starting a child changes nothing by itself: it takes one commit, and the child inherits the mode and the rules.
    effect: ({ agent_id }) => (externalAgent(agent_id) ? "write" : "idempotent"),
    readOnly: ({ agent_id }) => !externalAgent(agent_id),
    subject: ({ agent_id }) => agent_id,
    async run({ agent_id: id, task, timeout_seconds: seconds }, ctx) {
      const profile = await findProfile(catalog, id, ctx);
      assertCanStart(settings, task, ctx);
      const agent = externalAgent(id);
      if (agent) return callExternal(agent, `${id}${ID_SEPARATOR}${digest(ctx.idempotencyKey, 8)}`, task, ctx);
      return ctx.children.start({ input: task, child: newChild(profile, ctx), waitMs: childTasks.waitMs(seconds) });
    },
  };

  const send: Tool<{ id: string; message: string; timeout_seconds?: number }> = {
    name: "agent_send",
    description:
      "Send a further message to a subagent that you spawned, by the id in its answer. It remembers the rest.",
    input: INPUTS.send,
    strict: true,
    deferred: true,
    parallel: true,
    effect: ({ id }) => (externalAgentOfConversation(id) ? "write" : "idempotent"),
    readOnly: ({ id }) => !externalAgentOfConversation(id),
    run({ id, message, timeout_seconds: seconds }, ctx) {
      assertCanStart(settings, message, ctx);
      const agent = externalAgentOfConversation(id);
      if (agent) return callExternal(agent, id, message, ctx);
      const { sessionId, isTool } = childTasks.latest(id, ctx);
      if (isTool) throw new Error(`${sessionId} is a tool in the background, and takes no message`);
      return ctx.children.start({
        input: message,
        child: { sessionId },
        waitMs: childTasks.waitMs(seconds),
      });
    },
  };

  const agents: Tool = {
    name: "agent_list",
    description: "List the subagents that agent_spawn can start.",
    input: INPUTS.none,
    strict: true,
    deferred: true,
    effect: "read",
    run: async (_, ctx) => [...offeredTo(ctx, await catalog(ctx)).values()].map(formatProfileLine).join("\n"),
  };

  return [spawn, send, agents, ...childTasks.tools];
}
