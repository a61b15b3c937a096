import { join } from "node:path";
import { lastAssistantMessageIsCompleteWithApprovalResponses, lastAssistantMessageIsCompleteWithToolCalls } from "ai";
import { expect, test } from "vitest";
import { createHarnessAgent, defineWorkflow } from "../../index.ts";
import { AGENT, agentOf, as, auth, folder, gate, serve, serveAgents, tool } from "../../server/serve.fixture.ts";
import { breaking, call, handWritten, stall, texts } from "../serve.fixture.ts";
import { chatAt, loadMessages, page, toolsOf, wordsOf } from "./chat.fixture.ts";

const ana = { userId: "ana", sessionId: "s1" };
const user = (id, text) => ({ id, role: "user", parts: [{ type: "text", text }] });
const spoken = async (agent) => texts(await agent.session(ana).transcript());
const outline = (messages) => messages.map((each) => [each.id, wordsOf(each), toolsOf(each)]);
const sendAutomaticallyWhen = (state) =>
  lastAssistantMessageIsCompleteWithApprovalResponses(state) || lastAssistantMessageIsCompleteWithToolCalls(state);
const approvalOn = (chat) => chat.lastMessage.parts.find(({ state }) => state === "approval-requested").approval.id;

/** The page sends some requests by itself, so there is no promise to wait for. */
const soon = (read) => expect.poll(read, { timeout: 30_000 });

function numbered() {
  let count = 0;
  return () => `answer ${++count}`;
}

test("reasoning, tools, data and usage are parts, and the session loads again as the page has it", async () => {
  const look = tool("look", (_, ctx) => {
    ctx.emit("port", "Ningbo");
    return { berth: 4 };
  });
  const { url } = await serve([call("look", {}, { thinking: "Hm." }), "Berth 4.", "Bye."], { tools: [look] });
  const chat = chatAt(url, { sendAutomaticallyWhen });
  await chat.sendMessage({ text: "Where?" });
  expect(chat.lastMessage.parts.filter(({ type }) => type !== "step-start")).toMatchObject([
    { type: "reasoning", text: "Hm." },
    { type: "tool-look", state: "output-available", output: { berth: 4 } },
    { type: "data-port", data: "Ningbo" },
    { type: "text", text: "Berth 4." },
  ]);
  expect(chat.lastMessage.metadata.usage.inputTokens).toBeGreaterThanOrEqual(100);
  await chat.sendMessage({ text: "Thanks." });
  const loaded = await loadMessages(url);
  expect(outline(loaded)).toEqual(outline(chat.messages));
  expect(loaded[1].metadata).toEqual(chat.messages[1].metadata);
  expect(outline(await loadMessages(url, "?last=2"))).toEqual(outline(chat.messages.slice(2)));
});

test("the same message again is the same turn, also after an edit and from far back", async () => {
  const { url, agent, model } = await serve(numbered());
  const chat = chatAt(url);
  await chat.sendMessage({ text: "When?" });
  await chat.sendMessage({ text: "Why?", messageId: chat.messages[0].id });
  for (let turn = 0; turn < 17; turn++) await chat.sendMessage({ text: "Next." });
  const again = chatAt(url);
  await again.sendMessage(chat.messages[0]);
  expect([page(again), model.requests.length]).toEqual([["Why?", "answer 2"], 19]);
  await chat.regenerate({ messageId: chat.messages[1].id });
  expect(await spoken(agent)).toEqual(["Why?", "answer 20"]);
  expect(outline(await loadMessages(url))).toEqual(outline(chat.messages));
});

test("regenerating stops a running turn, which hanging up does not", async () => {
  const { asked, entry } = stall();
  const { url, agent } = await serve([entry, "Friday."]);
  const chat = chatAt(url);
  const sent = chat.sendMessage({ text: "When?" });
  await asked;
  await Promise.all([chat.stop(), sent]);
  expect((await agent.session(ana).status()).state).toBe("running");
  await chat.regenerate();
  expect(page(chat)).toEqual(["When?", "Friday."]);
  expect(await spoken(agent)).toEqual(["When?", "Friday."]);
});

test("an empty session takes the page's history, and keeps it when its first turn is done again", async () => {
  const { url, agent } = await serve(numbered());
  const chat = chatAt(url, { messages: [user("m1", "Hi."), { ...user("m2", "Hello."), role: "assistant" }] });
  await chat.sendMessage({ text: "When?" });
  await chat.regenerate();
  expect(await spoken(agent)).toEqual(["Hi.", "Hello.", "When?", "answer 2"]);
});

test("a message whose turn failed is answered when it is sent again, and stored once", async () => {
  const { url, agent } = await serve([], { model: breaking("", "fatal", ["Friday."]) });
  const chat = chatAt(url);
  await chat.sendMessage({ text: "When?" });
  expect(chat.status).toBe("error");
  await chat.sendMessage();
  expect(page(chat)).toEqual(["When?", "Friday."]);
  expect(await spoken(agent)).toEqual(["When?", "Friday."]);
});

test("an approval that holds up another call is sent by the SDK's helper, and sending it twice doubles nothing", async () => {
  const ran = [];
  const tools = [tool("pay", () => ran.push("pay"), { approval: true }), tool("book", () => ran.push("book"))];
  const toolCalls = ["pay", "book"].map((name) => ({ name, args: {} }));
  const { url } = await serve([{ text: "Paying. ", toolCalls }, "Done."], { tools });
  const first = chatAt(url);
  await first.sendMessage({ text: "Pay." });
  const answer = { id: approvalOn(first), approved: true };
  for (const messages of [await loadMessages(url), first.messages]) {
    const chat = chatAt(url, { messages, sendAutomaticallyWhen });
    await chat.addToolApprovalResponse(answer);
    await soon(() => [chat.status, ...page(chat)]).toEqual(["ready", "Pay.", "Paying. Done."]);
    expect(toolsOf(chat.lastMessage).filter((each) => !each.endsWith("output-available"))).toEqual([]);
  }
  expect(ran).toEqual(["pay", "book"]);
});

test("the page is given only its own tools to run, and a denial shows as one", async () => {
  const tools = [tool("pay", () => "paid", { approval: true }), tool("locate")];
  const { url, model } = await serve([call("locate"), call("pay"), "Not paid."], { tools });
  const handed = [];
  const chat = chatAt(url, {
    sendAutomaticallyWhen,
    onToolCall({ toolCall: { toolName, toolCallId } }) {
      handed.push(toolName);
      chat.addToolOutput({ tool: toolName, toolCallId, output: { port: "Ningbo" } });
    },
  });
  await chat.sendMessage({ text: "Pay." });
  await expect
    .poll(() => [chat.status, toolsOf(chat.lastMessage)[1]])
    .toEqual(["ready", "tool-pay approval-requested"]);
  await chat.addToolApprovalResponse({ id: approvalOn(chat), approved: false, reason: "Too dear." });
  await soon(() => [chat.status, ...page(chat)]).toEqual(["ready", "Pay.", "Not paid."]);
  expect(handed).toEqual(["locate"]);
  expect(toolsOf(chat.lastMessage)).toEqual(["tool-locate output-available", "tool-pay output-denied"]);
  expect(JSON.stringify(model.requests[2].messages)).toMatch(/Ningbo.*Too dear/);
  expect(outline(await loadMessages(url))).toEqual(outline(chat.messages));
});

test("a model's retry after text ends the stream, and another node resumes it with no word twice", async () => {
  const [seen, finish] = [gate(), gate()];
  const store = join(folder(), "belay.db");
  const model = breaking("It sails", "transient", [() => finish.opened.then(() => "It sails on Friday.")]);
  const { url } = await serve([], { store, model: model.after(seen.opened) });
  const far = await serve([], { store, worker: false });
  const chat = chatAt(url);
  const sent = chat.sendMessage({ text: "When?" });
  await soon(() => page(chat)[1]).toBe("It sails");
  seen.open();
  await sent;
  expect(chat.error.message).toMatch(/broke off/);
  expect((await far.send(`${AGENT}/ui/s1/stream`, undefined, as("bo"))).status).toBe(204);
  const reloaded = chatAt(far.url, { messages: chat.messages });
  const resumed = reloaded.resumeStream();
  await soon(() => reloaded.status).not.toBe("ready");
  finish.open();
  await resumed;
  expect(page(reloaded)).toEqual(["When?", "It sails on Friday."]);
  expect((await far.send(`${AGENT}/ui/s1/stream`)).status).toBe(204);
  expect((await far.ask(`${AGENT}/ui/s1`, undefined, as("bo"))).body).toEqual({ messages: [] });
});

test("files go in and out, sources are parts, and a loaded file survives regenerating", async () => {
  const workspace = folder({ "knowledge/rates.md": "The Ningbo rate is 900." });
  const write = call("write_file", { path: "quote.csv", content: "900" });
  const search = call("knowledge_search", { query: "Ningbo rate" });
  const script = [search, write, call("share_file", { path: "quote.csv" }), "Here.", "Again."];
  const { agent, model } = await agentOf(script, { workspace, store: "memory", memory: false }, createHarnessAgent);
  const { url } = await serveAgents([agent]);
  const chat = chatAt(url);
  const file = { type: "file", filename: "cargo.txt", mediaType: "text/plain", url: "data:text/plain;base64,c2lsaw==" };
  await chat.sendMessage({ text: "Quote.", files: [file] });
  const partOf = (type) => chat.lastMessage.parts.find((part) => part.type === type);
  expect(partOf("source-document")).toMatchObject({ filename: "rates.md" });
  expect(await (await fetch(partOf("file").url, { headers: as("ana") })).text()).toBe("900");
  const reloaded = chatAt(url, { messages: await loadMessages(url) });
  expect(reloaded.messages[0].parts).toMatchObject([{ filename: "cargo.txt" }, { text: "Quote." }]);
  await reloaded.regenerate();
  expect(page(reloaded)).toEqual(["Quote.", "Again."]);
  expect(JSON.stringify(model.requests.at(-1).messages)).toContain("silk");
  expect((await loadMessages(url))[0].parts).toMatchObject([{ filename: "cargo.txt" }, { text: "Quote." }]);
});

test("bad input gets a 4xx that names the cause, and changes nothing", async () => {
  const { url, ask, agent } = await serve(["Friday."]);
  await chatAt(url).sendMessage(user("m1", "When?"));
  for (const [body, status, cause] of [
    [{ id: undefined, messages: [user("m2", "Hi.")] }, 400, /id/],
    [{ messages: [] }, 400, /must end with/],
    [{ messages: [user("m2", " ")] }, 400, /must end with/],
    [{ messages: [user("m2", 7)] }, 400, /parts\[0\]\.text/],
    [{ messages: [user("x", "Hi.")], trigger: "regenerate-message", messageId: "y" }, 409, /"x"/],
    [{ messages: [{ ...user("x", "Hi."), role: "assistant" }] }, 409, /"x"/],
    [{ messages: [{ ...user("x", "Hi."), role: "assistant" }], messageId: "older" }, 409, /"older"/],
  ]) {
    const response = await ask(`${AGENT}/ui`, { id: "s1", ...body });
    expect([response.status, response.body.error.message]).toEqual([status, expect.stringMatching(cause)]);
  }
  expect((await ask(`${AGENT}/ui/s1?last=x`)).status).toBe(400);
  expect((await ask(`${AGENT}/ui`)).status).toBe(405);
  expect((await ask(`${AGENT}/ui/s1`, undefined, {})).status).toBe(401);
  expect(await spoken(agent)).toEqual(["When?", "Friday."]);
});

test("an edit that a guardrail refuses rewinds nothing", async () => {
  function onInput(message) {
    if (JSON.stringify(message).includes("opium")) throw new Error("Not that cargo.");
    return message;
  }
  const { url, agent } = await serve(["Friday."], { middleware: [{ onInput }] });
  const chat = chatAt(url);
  await chat.sendMessage({ text: "Ship tea." });
  await chat.sendMessage({ text: "Ship opium.", messageId: chat.messages[0].id });
  expect(chat.status).toBe("error");
  expect(await spoken(agent)).toEqual(["Ship tea.", "Friday."]);
});

test.each([true, false])("system messages count as callers.instructions says: %s", async (instructions) => {
  const { url, model } = await serve(["Oui."], {}, { auth, callers: { instructions } });
  await chatAt(url, { messages: [{ ...user("m0", "Speak French."), role: "system" }] }).sendMessage({ text: "Hi." });
  expect(JSON.stringify(model.requests[0]).includes("French")).toBe(instructions);
});

test("an agent that is written by hand answers too", async () => {
  const chat = chatAt((await serveAgents([handWritten((input) => `You said ${input}`)])).url);
  for (const text of ["one", "two"]) await chat.sendMessage({ text });
  expect(page(chat)).toEqual(["one", "You said one", "two", "You said two"]);
});

test("a message that waits behind a running turn is listed, can be edited, and runs once", async () => {
  const [asked, answer] = [gate(), gate()];
  function slow() {
    asked.open();
    return answer.opened.then(() => "Friday.");
  }
  const { url, send, agent } = await serve([slow, "By sea."]);
  const post = (message, more?) => send(`${AGENT}/ui`, { id: "s1", messages: [message], ...more });
  await post(user("m1", "When?"));
  await asked.opened;
  await post(user("m2", "Where?"));
  const edited = await post(user("m2", "How?"), { messageId: "m2" });
  expect(outline(await loadMessages(url)).map(([id, words]) => `${id} ${words}`)).toEqual(["m1 When?", "m2 How?"]);
  const again = await post(user("m2", "How?"));
  answer.open();
  for (const response of [edited, again]) expect(await response.text()).toContain("By sea.");
  expect(await spoken(agent)).toEqual(["When?", "Friday.", "How?", "By sea."]);
});

test("a regenerated answer asks before it makes the same write again", async () => {
  const booked = [];
  const tools = [tool("book", () => booked.push(1))];
  const { url } = await serve([call("book"), "Booked.", call("book"), "Booked again."], { tools });
  const chat = chatAt(url, { sendAutomaticallyWhen });
  await chat.sendMessage({ text: "Book." });
  await chat.regenerate();
  expect([chat.lastMessage.parts.at(-1).approval.descriptor.kind, booked.length]).toEqual(["uncertain", 1]);
  await chat.addToolApprovalResponse({ id: approvalOn(chat), approved: true });
  await soon(() => [chat.status, ...page(chat)]).toEqual(["ready", "Book.", "Booked again."]);
  expect([toolsOf(chat.lastMessage), booked.length]).toEqual([["tool-book output-available"], 2]);
});

test("a workflow's approval and question get parts of their own, and the page answers both", async () => {
  const pay = tool("pay", () => "paid", { approval: true });
  const settle = defineWorkflow({
    name: "settle",
    description: "Settle.",
    input: { type: "object" },
    run: async (_, flow) => `${await flow.call("pay", {})} from ${await flow.ask("Which port?")}`,
  });
  const { url, model } = await serve([call("settle"), "Settled."], { tools: [pay, settle] });
  const chat = chatAt(url, {
    sendAutomaticallyWhen,
    onToolCall({ toolCall: { toolName, toolCallId } }) {
      chat.addToolOutput({ tool: toolName, toolCallId, output: "Ningbo" });
    },
  });
  await chat.sendMessage({ text: "Settle." });
  await chat.addToolApprovalResponse({ id: approvalOn(chat), approved: true });
  await soon(() => [chat.status, ...page(chat)]).toEqual(["ready", "Settle.", "Settled."]);
  expect(JSON.stringify(model.requests[1].messages)).toContain("paid from Ningbo");
  expect(toolsOf(chat.lastMessage).map((each) => each.split(" ")[1])).toEqual(Array(3).fill("output-available"));
});

test("a stopped answer keeps its words, on the page and when it is loaded", async () => {
  const model = breaking("It sails on", "fatal").after(gate().opened);
  const { url, agent } = await serve([], { model });
  const chat = chatAt(url);
  const sent = chat.sendMessage({ text: "When?" });
  await soon(() => page(chat)[1]).toBe("It sails on");
  await agent.session(ana).interrupt();
  await sent;
  expect([...page(chat), chat.lastMessage.metadata.status]).toEqual(["When?", "It sails on", "interrupted"]);
  expect(outline(await loadMessages(url))).toEqual(outline(chat.messages));
});
