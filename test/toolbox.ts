import { onTestFinished } from "vitest";
import { textOf } from "../src/core/message.ts";
import { workspace } from "../src/environments/index.ts";
import { createReActAgent } from "../src/index.ts";
import { scriptedModel } from "../src/testing/scripted-model.ts";
import { folder } from "./folder.ts";

/** An agent with a workspace and a plugin or a list of them, whose model makes the calls that it is told to. */
export async function toolbox(plugin, { permissions, store, ...settings } = {}) {
  const root = settings.workspace ?? folder();
  const queue = [];
  const model = scriptedModel(() => queue.shift() ?? "done");
  const agent = await createReActAgent({
    model,
    permissions,
    store,
    plugins: [workspace({ ...settings, workspace: root }), plugin].flat(),
  });
  onTestFinished(() => agent.close({ drainMs: 0 }));

  async function step(calls, caller = { userId: "ana" }) {
    queue.push({ calls });
    const events = [];
    for await (const event of agent.streamEvents("Go on.", caller)) events.push(event);
    const { content = "", isError = false } = events.findLast(({ type }) => type === "tool_result_end") ?? {};
    const { status, error } = events.at(-1);
    if (error) throw new Error(error.message);
    return {
      content,
      text: textOf(content),
      outcome: status === "suspended" ? "asks" : isError ? "fails" : "runs",
      events,
    };
  }
  const use = (name, args, caller?) => step([{ name, args }], caller);
  return { agent, model, root, step, use, room: agent.workspace({ userId: "ana" }) };
}
