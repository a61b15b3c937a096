import { join } from "node:path";
import { SendMessageRequest } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { HttpAgent } from "@ag-ui/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import OpenAI from "openai";
import { expect, onTestFinished, test, vi } from "vitest";
import { filePart } from "../../test/documents.ts";
import { createClient } from "../client/index.ts";
import { textOf } from "../core/message.ts";
import { createHarnessAgent } from "../index.ts";
import { AGENT, agentOf, as, auth, folder, serveAgents } from "./serve.fixture.ts";

const NAME = "报价 (1).html";
const PAGE = "<p>Quote</p>";
const LINKS = { server: { fileLinkMs: 60_000 } };
const { url: ATTACHED } = filePart("", "Call 13800138000 about berth nine.");

/** The agent answers each message by sharing one file. */
async function serveSharer(settings, options = {}) {
  const share = { calls: [{ name: "share_file", args: { path: NAME } }] };
  const script = ({ messages }) => (messages.at(-1).role === "tool" ? "Here." : share);
  const all = { store: "memory", workspace: folder(), memory: false, web: false, redact: true, ...options };
  const { agent, model } = await agentOf(script, all, createHarnessAgent);
  for (const userId of [undefined, "ana"]) await agent.workspace({ userId }).write(NAME, PAGE);
  const said = () => model.requests.at(-1).messages.filter(({ role, reference }) => role === "user" && !reference);
  const timesShown = () => said().filter(({ content }) => textOf(content).includes("[phone] about berth nine")).length;
  return { agent, said, timesShown, ...(await serveAgents([agent], settings)) };
}

const textAt = async (url) => (await fetch(url)).text();

test("a link gives one user's file with no token, on any node, as a download, until it lapses", async () => {
  const places = { store: join(folder(), "belay.db"), workspace: folder() };
  const [first, second] = [
    await serveSharer({ auth, ...LINKS }, places),
    await serveSharer({ auth, ...LINKS }, places),
  ];
  const { url } = await createClient({ url: first.url, token: "ana-key" }).agent("support").files().link(NAME);
  const link = url.replace(first.url, second.url);
  const response = await fetch(link);
  expect([await response.text(), response.headers.get("content-disposition")]).toEqual([PAGE, "attachment"]);
  await first.agent.workspace({ userId: "ana" }).write(`${NAME}.bak`, "other");
  for (const wrong of [link.replace(".html", ".html.bak"), link.replace("token=", "token=e"), link.split("?")[0]]) {
    expect((await fetch(wrong)).status).toBe(404);
  }
  expect((await first.send(`${AGENT}/files/${NAME}?link=true`, undefined, as("bo"))).status).toBe(404);

  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
  onTestFinished(() => clock.mockRestore());
  expect((await fetch(link)).status).toBe(404);
});

async function linkOfAttachment({ turn, ask }, path) {
  await turn([{ type: "text", text: "Silk.", attachment: { id: "a", name: "a.txt", path } }]);
  return (await ask(`${AGENT}/ui/s1`)).body.messages.at(-2).parts[0].url;
}

test("a message that names tools.json as its file gives no way to read it", async () => {
  const served = await serveSharer({ auth, ...LINKS }, { workspace: folder({ "tools.json": "{}" }) });
  expect(await textAt(await linkOfAttachment(served, NAME))).toBe(PAGE);
  for (const path of ["tools.json", "tools.json/", "../bo/a.txt"]) {
    expect((await fetch(await linkOfAttachment(served, path))).ok).toBe(false);
  }
});

test("a chat still loads when a file's path has half of a character", async () => {
  expect(await linkOfAttachment(await serveSharer({ auth }, { redact: false }), "a\ud800")).toContain("/files/a");
});

test("without fileLinkMs no link is given, and a protocol names the route that needs the token", async () => {
  const { ask, send, url } = await serveSharer({ auth });
  expect((await ask(`${AGENT}/files/${NAME}?link=true`)).body.error.message).toContain("server.fileLinkMs");
  const { body } = await ask("/v1/chat/completions", {
    model: "support",
    messages: [{ role: "user", content: "Go." }],
  });
  const path = body.belay.files[0].url.slice(url.length);
  expect([(await send(path, undefined, {})).status, await (await send(path)).text()]).toEqual([401, PAGE]);
});

test("chat completions take a file once, though it is masked and sent again, and give one as a link", async () => {
  const { url, timesShown, said } = await serveSharer(LINKS);
  const { chat } = new OpenAI({ baseURL: `${url}/v1`, apiKey: "none", defaultHeaders: { "x-session-id": "s1" } });
  const messages = [{ role: "user", content: [{ type: "file", file: { filename: "a.txt", file_data: ATTACHED } }] }];
  await chat.completions.create({ model: "support", messages });
  const { message } = (await chat.completions.create({ model: "support", messages })).choices[0];
  await chat.completions.create({
    model: "support",
    messages: [...messages, message, { role: "user", content: "Ok." }],
  });
  expect([timesShown(), said().length]).toEqual([1, 2]);
  expect(await textAt(/\]\((\S+)\)$/.exec(message.content)[1])).toBe(PAGE);
});

test("an AG-UI thread goes on after a document, even one that cannot be read, and gets files as events", async () => {
  const { url, timesShown, said } = await serveSharer(LINKS);
  const client = new HttpAgent({ url: `${url}${AGENT}/agui`, threadId: "s1" });
  const data = { type: "data", mimeType: "text/plain", value: ATTACHED.split(",")[1] };
  const documents = [data, { type: "file", value: "file-1" }].map((source) => ({ type: "document", source }));
  const files = [];
  for (const content of [documents, "Thanks."]) {
    client.addMessage({ id: `m${client.messages.length}`, role: "user", content });
    await client.runAgent(
      {},
      { onCustomEvent: ({ event }) => void (event.name === "file" && files.push(event.value)) },
    );
  }
  expect([timesShown(), said().length]).toEqual([1, 2]);
  expect([files[0].name, await textAt(files[0].url)]).toEqual([NAME, PAGE]);
});

test("A2A takes a file part, and gives a file as an artifact, also of a task that is read later", async () => {
  const { url, timesShown } = await serveSharer(LINKS);
  const client = await new ClientFactory().createFromUrl(`${url}${AGENT}/a2a/`);
  const parts = [{ raw: ATTACHED.split(",")[1], filename: "a.txt" }];
  const sent = await client.sendMessage(
    SendMessageRequest.fromJSON({ message: { messageId: "m1", role: "ROLE_USER", parts } }),
  );
  expect(timesShown()).toBe(1);
  for (const { artifacts } of [sent, await client.getTask({ id: sent.id })]) {
    const [{ filename, content }] = artifacts[1].parts;
    expect([filename, await textAt(content.value)]).toEqual([NAME, PAGE]);
  }
});

test("MCP gives a file as a resource link", async () => {
  const { url } = await serveSharer(LINKS);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}${AGENT}/mcp`)));
  onTestFinished(() => client.close());
  const [, link] = (await client.callTool({ name: "support", arguments: { task: "Go." } })).content;
  expect([link.type, link.name, await textAt(link.uri)]).toEqual(["resource_link", NAME, PAGE]);
});
