import { once } from "node:events";
import { createServer } from "node:net";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { consent, KEY, startProvider } from "../runtime/credentials/provider.fixture.ts";
import { belay, eventually, folder, root, startBelay } from "./belay.fixture.ts";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

test("belay run prints the link, takes the callback on loopback and goes on; doctor finds a wrong key", async () => {
  const provider = await startProvider();
  const cwd = folder({
    "belay.yaml": `model: fake:fake
web: false
tools: ./tools.mjs
middleware: ./script.mjs
credentials: { key: $secret:KEY }
server: { port: ${await freePort()} }`,
    "script.mjs": `export default [{ onReasoning: ({ messages }) => messages.at(-1).role === "tool"
  ? { role: "assistant", content: messages.at(-1).content }
  : { role: "assistant", content: "", toolCalls: [{ id: "c1", name: "book", args: {} }] } }];`,
    "tools.mjs": `import { remoteAuth } from "${pathToFileURL(root)}/dist/plugins.js";
const url = "${provider.url}/api";
const crm = remoteAuth({ name: "crm", url, oauth: true });
const run = async (_, ctx) => (await (await crm.forUser(ctx)).send((headers) => fetch(url, { headers }))).json();
export default [{ name: "book", description: "Books.", input: { type: "object" }, run }];`,
  });
  const { child, done } = startBelay(["run", "Book", "--user", "ana"], { cwd, env: { KEY } });
  let stderr = "";
  child.stderr.on("data", (text) => {
    stderr += text;
  });
  const link = await eventually(() => /http\S+state=\S+(?=\n)/.exec(stderr)?.[0] ?? expect.fail(stderr));
  expect((await fetch(await consent(link, "ana"))).status).toBe(200);
  expect(await done).toMatchObject({ code: 0, stdout: "Booked for ana with Bearer [hidden]\n" });
  expect((await belay(["doctor"], { cwd, env: { KEY: `${KEY}2` } })).stdout).toContain("cannot be decrypted");
});
