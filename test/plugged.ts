// The engine with a real workspace and the plugins under test.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { textOf } from "../src/core/message.ts";
import { workspace } from "../src/environments/index.ts";
import { createReActAgent } from "../src/index.ts";
import { scriptedModel } from "../src/testing/scripted-model.ts";

export const ana = { userId: "ana", sessionId: "s1" };

export const tool = (name, run, more = {}) => ({
  name,
  description: `The ${name} tool.`,
  input: { type: "object" },
  run,
  ...more,
});

export const callOf = (name, args = {}) => ({ toolCalls: [{ name, args }] });

/** The text of a request's messages, or of those of one role. */
export const said = (request, role?) =>
  request.messages
    .filter((message) => !role || message.role === role)
    .map((message) => textOf(message.content))
    .join("\n");

/** A new folder that holds `files`, removed after the test. */
export function scratch(files = {}) {
  const root = mkdtempSync(join(tmpdir(), "belay-test-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  function write(path, content) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  for (const [path, content] of Object.entries(files)) write(path, content);
  return { root, write, read: (path) => readFileSync(join(root, path), "utf8") };
}

/** `use(name, args, ids)` has the default model call one tool, and gives the result that the model then read. */
export async function plugged(plugins, { files = {}, folder = scratch(files), rooms = {}, ...options } = {}) {
  const queue = [];
  const warnings: string[] = [];
  const model = options.model ?? scriptedModel(() => queue.shift() ?? "ok");
  const quiet = () => {};
  const note = (_, message) => void warnings.push(message);
  const agent = await createReActAgent({
    logger: { debug: quiet, info: quiet, warn: note, error: note },
    retry: { attempts: 1 },
    ...options,
    model,
    plugins: [workspace({ workspace: folder.root, ...rooms }), ...plugins],
  });
  onTestFinished(() => agent.close({ drainMs: 0 }));
  const last = () => model.requests.at(-1);
  async function use(name, args = {}, ids = ana) {
    queue.push(callOf(name, args));
    await agent.call("Go on.", ids);
    const { content, isError } = last().messages.findLast((message) => message.role === "tool");
    return { content, text: textOf(content), isError: Boolean(isError) };
  }
  return { agent, model, folder, warnings, queue, last, use };
}
