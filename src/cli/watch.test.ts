import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mockProvider, wireText } from "../../test/mock-provider.ts";
import { eventually, folder, startBelay } from "./belay.fixture.ts";

test("serve --watch follows an imported module and .env, outlives a wrong file, and ends with its watcher", async () => {
  const mock = await mockProvider(({ messages }) =>
    messages.at(-1).role === "tool" ? wireText(messages.at(-1).content) : { toolCalls: [{ name: "look" }] },
  );
  const agent = { model: { model: "mock", baseURL: mock.baseURL }, tools: "./tools.mjs", project: "./project.mjs" };
  const config = JSON.stringify({ agents: { support: { ...agent, memory: false } } });
  const cwd = folder({
    "belay.yaml": config,
    ".env": "WIND=calm",
    "repo/name.txt": "port",
    "project.mjs": 'export default () => "repo";',
    "lib/sky.mjs": 'export default "fog";',
    "tools.mjs": `import sky from "./lib/sky.mjs";
      const run = async (_, ctx) => [await ctx.workspace.project.read("name.txt"), sky, process.env.WIND].join(" ");
      export default [{ name: "look", description: "Look.", input: { type: "object" }, run }];`,
  });
  const { child, done } = startBelay(["serve", "--watch", "--port", "0"], { cwd });
  let printed = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      printed += text;
    });
  }
  async function answer() {
    const response = await fetch(`${printed.match(/^http:\S+/gm).at(-1)}/v1/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ model: "support", messages: [{ role: "user", content: "Look." }] }),
    });
    return (await response.json()).choices[0].message.content;
  }
  const answers = (text) => eventually(async () => expect(await answer()).toBe(text));

  await answers("port fog calm");
  writeFileSync(join(cwd, "lib/sky.mjs"), 'export default "sun";');
  await answers("port sun calm");
  writeFileSync(join(cwd, "belay.yaml"), "agents: [");
  await eventually(() => expect(printed).toContain("starts again when a file changes"));
  writeFileSync(join(cwd, ".env"), "WIND=gale");
  writeFileSync(join(cwd, "belay.yaml"), config);
  await answers("port sun gale");

  child.kill("SIGKILL");
  await done;
  await expect(answer()).rejects.toThrow("fetch failed");
}, 90_000);
