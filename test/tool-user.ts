import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { textOf } from "../src/core/message.ts";
import { workspace } from "../src/environments/index.ts";
import { createReActAgent } from "../src/index.ts";
import { scriptedModel } from "../src/testing/scripted-model.ts";
import { folder } from "./folder.ts";

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

/** An agent with `plugins` on a workspace of `files`, whose model calls whichever tool the test asks for. */
export async function toolUser(plugins, files = {}, { place = {}, ...options } = {}) {
  const root = folder(files);
  const warnings = [];
  const quiet = () => {};
  const logger = { debug: quiet, info: quiet, error: quiet, warn: (_, message) => warnings.push(message) };
  const model = scriptedModel(({ messages }) => {
    const last = messages.at(-1);
    const order = last.role === "user" && textOf(last.content);
    return order?.startsWith?.("{") ? { calls: [JSON.parse(order)] } : "Done.";
  });
  const all = [workspace({ workspace: root, ...place }), ...plugins];
  const agent = await createReActAgent({ model, logger, plugins: all, ...options });
  onTestFinished(() => agent.close({ drainMs: 0 }));

  async function use(name, args = {}, caller = {}, onEvent = quiet) {
    let result;
    for await (const event of agent.streamEvents(JSON.stringify({ name, args }), caller)) {
      onEvent(event);
      if (event.type === "tool_result_end") result = event;
      if (event.type === "agent_end" && event.error) throw new Error(event.error.message);
    }
    return { content: result?.content, text: textOf(result?.content ?? ""), isError: Boolean(result?.isError) };
  }

  /** What the model is shown at the start of a turn. */
  async function shown(caller = {}) {
    await agent.call("Hello.", caller);
    const { system, tools } = model.requests.at(-1);
    return { system: system ?? "", tools: tools.map(({ name }) => name) };
  }

  return { agent, root, warnings, use, shown, write: (more) => writeFiles(root, more) };
}
