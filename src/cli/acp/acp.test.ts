import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { gate, harness, nextEvent, sqliteFile } from "../../../test/agents.ts";
import { freePort } from "../../../test/free-port.ts";
import { mockProvider, wireText } from "../../../test/mock-provider.ts";
import { consent, KEY, startProvider } from "../../runtime/credentials/provider.fixture.ts";
import { scriptedModel } from "../../testing/index.ts";
import { belay, eventually, folder, PAY_TOOL, root, startBelay } from "../belay.fixture.ts";

const call = (name, args = {}) => ({ toolCalls: [{ name, args }] });
const lastSaid = (request) => wireText(request.messages.at(-1).content);

async function configured(script, options = {}, tools = PAY_TOOL) {
  const mock = await mockProvider(script);
  const agent = { model: { model: "mock", baseURL: mock.baseURL }, tools: "./tools.mjs", memory: false, ...options };
  return { mock, home: folder({ "tools.mjs": tools, "belay.yaml": JSON.stringify({ agents: { coder: agent } }) }) };
}

/** Starts `belay acp` as an editor does. `choose` gives the kind of option that answers a permission request. */
async function editor(home, choose?) {
  const { child, done } = startBelay(["acp"], { cwd: home, input: null });
  const updates = [];
  const asked = [];
  const { agent } = client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", async ({ params }) => {
      asked.push(params.toolCall);
      const kind = await choose();
      return { outcome: { outcome: "selected", optionId: params.options.find((each) => each.kind === kind).optionId } };
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout.pipe(new PassThrough()))));
  await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    agent,
    child,
    done,
    asked,
    of,
    heard: (kind = "agent_message_chunk") => of(kind).reduce((text, { content }) => text + content.text, ""),
    open: async (cwd, mcpServers = []) => (await agent.request("session/new", { cwd, mcpServers })).sessionId,
    async prompt(sessionId, text, ...more) {
      return (await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] }))
        .stopReason;
    },
  };
}

test("each session edits its own folder, with diffs, and its mode decides whether it asks", async () => {
  const write = call("write_file", { path: "a.txt", content: "new" });
  const { home } = await configured([write, "One.", write, "Two.", write, "Three."], { planMode: true });
  const [first, second, third] = [1, 2, 3].map((n) => folder({ "a.txt": `old ${n}` }));
  const { agent, open, prompt, asked, of, heard } = await editor(home, () => "allow_once");
  const diff = (cwd, oldText) => [{ type: "diff", path: join(cwd, "a.txt"), oldText, newText: "new" }];

  expect(await prompt(await open(first), "Write.")).toBe("end_turn");
  for (const [cwd, modeId] of [
    [second, "acceptEdits"],
    [third, "plan"],
  ]) {
    const sessionId = await open(cwd);
    await agent.request("session/set_mode", { sessionId, modeId });
    await prompt(sessionId, "Write.");
  }
  await eventually(() => expect(heard()).toBe("One.Two.Three."));
  expect(asked).toMatchObject([{ kind: "edit", content: diff(first, "old 1") }]);
  expect(of("tool_call_update").filter(({ content }) => content)).toMatchObject([
    { status: "completed", content: diff(first, "old 1") },
    { status: "completed", content: diff(second, "old 2") },
    { status: "failed" },
  ]);
  expect([first, second, third].map((cwd) => readFileSync(join(cwd, "a.txt"), "utf8"))).toEqual([
    "new",
    "new",
    "old 3",
  ]);
});

test("two calls of one step are asked in turn, and a question is answered by the next prompt", async () => {
  const both = { toolCalls: ["A", "B"].map((to) => ({ name: "pay", args: { to } })) };
  const script = [both, call("ask_user", { question: "Which berth?" }), "Booked."];
  const { home, mock } = await configured(script, { askUser: true });
  const choices = ["reject_once", "allow_once"];
  const { open, prompt, heard } = await editor(home, () => choices.shift());
  const sessionId = await open(folder());
  expect(await prompt(sessionId, "Pay.")).toBe("end_turn");
  expect(readFileSync(join(home, "paid.txt"), "utf8")).toBe('{"to":"B"}');
  await eventually(() => expect(heard()).toContain("Which berth?"));
  expect(await prompt(sessionId, "North.")).toBe("end_turn");
  expect(mock.requests[2].messages.at(-1)).toMatchObject({ role: "tool", content: expect.stringContaining("North.") });
});

test("a cancel ends a model call or an open permission request, and the session goes on", async () => {
  const { home, mock } = await configured([{ text: "Well", end: "stall" }, call("pay"), "Fine."]);
  const { agent, open, prompt, asked, heard, child, done } = await editor(home, () => new Promise(() => {}));
  const sessionId = await open(folder());
  for (const isReached of [() => heard() === "Well", () => asked.length === 1]) {
    const ended = prompt(sessionId, "Go.");
    await eventually(() => expect(isReached()).toBe(true));
    await expect(prompt(sessionId, "Again.")).rejects.toThrow("A prompt is running");
    await agent.notify("session/cancel", { sessionId });
    expect(await ended).toBe("cancelled");
  }
  expect(await prompt(sessionId, "Leave it.")).toBe("end_turn");
  expect([mock.requests.length, existsSync(join(home, "paid.txt"))]).toEqual([3, false]);
  child.stdin.end();
  expect((await done).code).toBe(0);
});

test("after a kill, a loaded session shows its past and asks its open approval again", async () => {
  const { home } = await configured([{ text: "Paying.", ...call("pay", { to: "A" }) }, "Paid.", "Welcome."]);
  const cwd = folder();
  const first = await editor(home, () => new Promise(() => {}));
  const sessionId = await first.open(cwd);
  first.prompt(sessionId, "Pay A.").catch(() => {});
  await eventually(() => expect(first.asked).toHaveLength(1));
  first.child.kill("SIGKILL");
  await first.done;

  const { agent, heard, of, prompt } = await editor(home, () => "allow_once");
  await agent.request("session/load", { sessionId, cwd, mcpServers: [] });
  await eventually(() => expect(of("tool_call")).toMatchObject([{ rawInput: { to: "A" } }]));
  expect(heard("user_message_chunk")).toBe("Pay A.");
  expect(await prompt(sessionId, "Thanks.")).toBe("end_turn");
  await eventually(() => expect(heard()).toBe("Paying.Paid.Welcome."));
  expect(readFileSync(join(home, "paid.txt"), "utf8")).toBe('{"to":"A"}');
});

test("the editor's MCP servers and mentioned files reach the model, in that session alone", async () => {
  const { home, mock } = await configured(["One.", "Two."]);
  const server = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
    import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
    const server = new McpServer({ name: "port", version: "1" });
    server.registerTool("tide_at_ningbo", { description: "The tide." }, () => ({ content: [] }));
    await server.connect(new StdioServerTransport());`;
  const { open, prompt } = await editor(home);
  const port = { name: "port", command: process.execPath, args: ["--input-type=module", "-e", server], env: [] };
  const link = { type: "resource_link", name: "README.md", uri: `file://${join(root, "README.md")}` };
  await prompt(await open(root, [port]), "Read", link);
  await prompt(await open(folder()), "Hello.");
  expect(lastSaid(mock.requests[0])).toContain("@README.md");
  expect(mock.requests.map((request) => JSON.stringify(request).includes("tide_at_ningbo"))).toEqual([true, false]);
});

test("a text file that the editor embeds is a file, and not the user's own words", async () => {
  const { home, mock } = await configured(["Read."]);
  const { open, prompt } = await editor(home);
  const cwd = folder();
  const resource = { uri: pathToFileURL(join(cwd, "rates.md")).href, text: "Ningbo 900" };
  await prompt(await open(cwd), "Check", { type: "resource", resource });
  expect(lastSaid(mock.requests[0])).toMatch(/rates\.md.*Ningbo 900/s);
  expect((await belay(["sessions", "list"], { cwd: home })).stdout).toContain("Check rates.md");
});

test("wrong requests and a failed turn get errors that name the cause", async () => {
  const { home } = await configured([{ status: 400, error: { message: "no such model" } }, "Back."]);
  const { agent, open, prompt } = await editor(home);
  await expect(open("relative")).rejects.toThrow("absolute path");
  await expect(prompt("absent", "Hello.")).rejects.toThrow(/not found/i);
  await expect(agent.request("session/load", { sessionId: "absent", cwd: home, mcpServers: [] })).rejects.toThrow(
    /not found/i,
  );
  const sessionId = await open(folder());
  await expect(agent.request("session/set_mode", { sessionId, modeId: "fast" })).rejects.toThrow("acceptEdits");
  await expect(prompt(sessionId, "Hear.", { type: "audio", data: "", mimeType: "audio/wav" })).rejects.toThrow("audio");
  await expect(prompt(sessionId, "Hello.")).rejects.toThrow("no such model");
  expect(await prompt(sessionId, "Hello.")).toBe("end_turn");
});

test.each([
  ["allow_once", "pay pay "],
  ["reject_once", "pay "],
])("a write that a crash cut off is asked about after loading: %s", async (choice, paid) => {
  const dyingTool = `import { appendFileSync, existsSync } from "node:fs";
function run() {
  const isFirst = !existsSync("paid.txt");
  appendFileSync("paid.txt", "pay ");
  if (isFirst) process.kill(process.pid, "SIGKILL");
  return "paid";
}
export default [{ name: "pay", description: "Pay.", input: { type: "object" }, run }];`;
  const { home } = await configured([call("pay"), "Settled.", "Welcome."], {}, dyingTool);
  const cwd = folder();
  const first = await editor(home);
  const sessionId = await first.open(cwd);
  first.prompt(sessionId, "Pay.").catch(() => {});
  await first.done;

  const { agent, prompt, asked, heard } = await editor(home, () => choice);
  await agent.request("session/load", { sessionId, cwd, mcpServers: [] });
  expect(await prompt(sessionId, "Thanks.")).toBe("end_turn");
  await eventually(() => expect(heard()).toBe("Settled.Welcome."));
  expect(asked).toMatchObject([{ title: "pay (may have happened)" }]);
  expect(readFileSync(join(home, "paid.txt"), "utf8")).toBe(paid);
});

test("an approval for a role is not put to the user in any mode, and the prompt goes on once it is given", async () => {
  const tools = PAY_TOOL.replace("approval: true", 'approval: { by: ["manager"] }');
  const { home } = await configured([call("pay", { to: "A" }), "Paid."], {}, tools);
  const { agent, open, prompt, asked, heard } = await editor(home, () => "allow_once");
  const sessionId = await open(folder());
  await agent.request("session/set_mode", { sessionId, modeId: "bypass" });
  const ended = prompt(sessionId, "Pay.");
  await eventually(() => expect(heard()).toContain("with the role manager"));

  await belay(["sessions", "respond", sessionId, "--approve", "--by", "li", "--role", "manager"], { cwd: home });
  expect([await ended, asked]).toEqual(["end_turn", []]);
  expect(readFileSync(join(home, "paid.txt"), "utf8")).toBe('{"to":"A"}');
});

test("a sign-in's link is shown, its callback is taken on loopback, and the prompt goes on", async () => {
  const provider = await startProvider();
  const tools = `import { remoteAuth } from "${pathToFileURL(root)}/dist/plugins.js";
const url = "${provider.url}/api";
const crm = remoteAuth({ name: "crm", url, oauth: true });
const run = async (_, ctx) => (await (await crm.forUser(ctx)).send((headers) => fetch(url, { headers }))).json();
export default [{ name: "book", description: "Books.", input: { type: "object" }, run }];`;
  const credentials = { key: KEY, redirectUrl: `http://127.0.0.1:${await freePort()}/v1/oauth/callback` };
  const { home } = await configured([call("book"), "Booked."], { credentials }, tools);
  const { open, prompt, heard } = await editor(home);
  const ended = prompt(await open(folder()), "Book.");
  const link = await eventually(() => /sign in to crm: <(.+)>/.exec(heard())[1]);
  expect((await fetch(await consent(link, "ana"))).status).toBe(200);
  expect([await ended, provider.served]).toEqual(["end_turn", ["ana"]]);
});

test("a loaded session does not show a child's result as the user's words", async () => {
  const store = sqliteFile();
  const spawn = call("agent_spawn", { agent_id: "general", task: "Count.", timeout_seconds: 0 });
  const childMayEnd = gate();
  const model = scriptedModel(({ messages }) => {
    const { content } = messages.at(-1);
    if (content === "Count.") return childMayEnd.opened;
    return content === "Go." ? spawn : "Noted.";
  });
  const earlier = await harness({ name: "coder", model, store });
  const session = earlier.session({ sessionId: "s1" });
  await session.wait((await session.submit("Go.")).turnId);
  const delivered = nextEvent(earlier, ({ origin }) => origin);
  childMayEnd.open("Seven.");
  await session.wait((await delivered).turnId);
  await earlier.close();

  const { agent, heard } = await editor((await configured([], { store })).home);
  await agent.request("session/load", { sessionId: "s1", cwd: folder(), mcpServers: [] });
  await eventually(() => expect(heard()).toBe("Noted.Noted."));
  expect(heard("user_message_chunk")).toBe("Go.");
});

test("a turn that the editor left waiting goes on in its folder when it is answered from the command line", async () => {
  const { home } = await configured([call("write_file", { path: "a.txt", content: "new" }), "Written."]);
  const cwd = folder();
  const { open, prompt, asked, child, done } = await editor(home, () => new Promise(() => {}));
  const sessionId = await open(cwd);
  prompt(sessionId, "Write.").catch(() => {});
  await eventually(() => expect(asked).toHaveLength(1));
  child.kill("SIGKILL");
  await done;
  await belay(["sessions", "respond", sessionId, "--approve"], { cwd: home });
  expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("new");
});
