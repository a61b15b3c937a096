import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { asTool, defineWorkflow } from "belay-harness";
import { redact } from "belay-harness/plugins";
import { scriptedModel } from "belay-harness/testing";
import { describe, expect, test } from "vitest";
import {
  ana,
  call,
  collect,
  eventsUntil,
  gate,
  harness,
  joined,
  never,
  react,
  said,
  sqliteFile,
  tool,
} from "../../test/agents.ts";
import { folder } from "../../test/folder.ts";

const PHONE = "13800138000";
const user = (content) => ({ role: "user", content });
const logOf = async (session) => JSON.stringify(await collect(session.export()));

function filesIn(path) {
  const files = readdirSync(path, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1")).join("\n");
}

describe("onInput", () => {
  test("masks a title and a rating's comment", async () => {
    const store = sqliteFile();
    const agent = await react({ model: scriptedModel(["Done."]), store, middleware: [redact()] });
    const session = agent.session(ana);
    const { turnId } = await agent.call("Hello.", ana);
    await session.update({ title: `Order of ${PHONE}` });
    await session.feedback(turnId, { score: -1, comment: `Call ${PHONE}` });
    expect(await logOf(session)).toMatch(/Order of \[phone\].*Call \[phone\]/);
    expect(filesIn(dirname(store))).not.toContain(PHONE);
  });

  test("sees each message of every way in once, with its sender, before it is stored", async () => {
    const seen = [];
    const watch = {
      onInput: (message, { auth }) => {
        seen.push(`${auth.tenant} ${message.role} ${message.content}`);
        return message;
      },
    };
    const model = scriptedModel([call("locate"), call("pay"), "Done.", "Done."]);
    const tools = [tool("locate"), tool("pay", () => "paid", { approval: true })];
    const store = sqliteFile();
    const agent = await react({ model, store, tools, middleware: [redact(), watch] });
    const ids = { ...ana, auth: { tenant: "acme" } };
    const session = agent.session(ids);

    await agent.observe(`observed ${PHONE}`, ids);
    const input = [{ role: "system", content: `system ${PHONE}` }, user(`called ${PHONE}`)];
    const first = await agent.call(input, { ...ids, instructions: `option ${PHONE}` });
    const second = await agent.call(`steered ${PHONE}`, {
      ...ids,
      answers: { [first.pending[0].id]: { result: { at: PHONE } } },
    });
    await session.respond(second.pending[0].id, { decision: "deny", reason: `reason ${PHONE}` });
    await session.wait(second.turnId);
    await session.submit(`scheduled ${PHONE}`, { at: Date.now() + 3_600_000 });
    await session.signal("news", `signal ${PHONE}`);

    expect(seen).toEqual([
      "acme user observed [phone]",
      "acme system option [phone]",
      "acme system system [phone]",
      "acme user called [phone]",
      'acme user {"at":"[phone]"}',
      "acme user steered [phone]",
      "acme user reason [phone]",
      "acme user scheduled [phone]",
      "acme user signal [phone]",
    ]);
    expect(model.requests[0].system).toContain("option [phone]\n\nsystem [phone]");
    expect(filesIn(dirname(store))).toContain("scheduled [phone]");
    expect(filesIn(dirname(store)) + JSON.stringify(model.requests)).not.toContain(PHONE);
  });

  test.each([
    ["throws", () => Promise.reject(new Error("No.")), "Refused by onInput of policy: No."],
    ["hangs", () => never, "Refused by onInput of policy: it gave no answer in 5 ms"],
    ["returns nothing", () => {}, "Refused by onInput of policy: it must return"],
    ["returns no message", () => ({}), "onInput returned a message that cannot be used"],
  ])("that %s refuses the input, and nothing is stored", async (_, onInput, message) => {
    const agent = await react({
      model: scriptedModel([]),
      middleware: [{ name: "policy", onInput, guardrailTimeoutMs: 5 }],
    });
    const refusal = { code: "invalid_input", message: expect.stringContaining(message) };
    await expect(agent.call("Hi", ana)).rejects.toMatchObject(refusal);
    await expect(agent.session(ana).submit("Hi")).rejects.toMatchObject(refusal);
    expect(await agent.sessions({ userId: "ana" })).toEqual([]);
  });
});

test("a cancelled turn's input does not get round onAgent, and resume offers it again", async () => {
  const held = gate();
  const onAgent = (input, _, next) => next(typeof input === "string" ? input.replace(PHONE, "[phone]") : input);
  const model = scriptedModel(() => held.opened.then(() => "Noted."));
  const session = (await react({ model, middleware: [{ onAgent }] })).session(ana);
  await session.submit("Hello.");
  const { turnId } = await session.submit(`Ring ${PHONE}.`);
  await session.interrupt(turnId);
  held.open();
  await eventsUntil(session, (event) => event.type === "agent_end" && event.turnId === turnId);
  expect(said(await session.snapshot(), "user")).toEqual(["Hello."]);
  await session.wait((await session.resume()).turnId);
  expect(said(model.requests.at(-1), "user")).toEqual(["Hello.", "Ring [phone]."]);
});

describe("onOutput", () => {
  test("listeners get only the checked text, thinking and structured output", async () => {
    const reply = { text: `Ring ${PHONE}.`, thinking: `It is ${PHONE}.`, ...call("final_answer", { phone: PHONE }) };
    const agent = await react({ model: scriptedModel([reply]), middleware: [redact()] });
    const heard = [];
    agent.subscribe((event) => heard.push(event));
    const events = await collect(agent.streamEvents("Who?", { ...ana, output: { type: "object" } }));
    expect(["text_delta", "thinking_delta"].map((type) => joined(events, type))).toEqual([
      "Ring [phone].",
      "It is [phone].",
    ]);
    expect(events.at(-2).reply.output).toEqual({ phone: "[phone]" });
    expect(JSON.stringify([events, heard]) + (await logOf(agent.session(ana)))).not.toContain(PHONE);
  });

  test("a turn that is interrupted during the check keeps none of its words", async () => {
    const checking = gate();
    const onOutput = () => {
      checking.open();
      return never;
    };
    const agent = await react({ model: scriptedModel([`Ring ${PHONE}.`]), middleware: [{ onOutput }] });
    const events = collect(agent.streamEvents("Who?", ana));
    await checking.opened;
    await agent.session(ana).interrupt();
    expect((await events).at(-1).status).toBe("interrupted");
    expect(JSON.stringify(await events) + (await logOf(agent.session(ana)))).not.toContain(PHONE);
  });

  test("a hook that hangs fails the turn, and the reply is still paid for", async () => {
    const model = scriptedModel([{ text: PHONE, usage: { inputTokens: 7, outputTokens: 1 } }]);
    const agent = await react({ model, middleware: [{}, { onOutput: () => never, guardrailTimeoutMs: 5 }] });
    await expect(agent.call("Who?", ana)).rejects.toThrow("Refused by onOutput of middleware[1]: it gave no answer");
    expect((await agent.session(ana).status()).usage.inputTokens).toBe(7);
  });

  test("an answer of onAgent, and the words of an agent that is used as a tool, do not get round it", async () => {
    const canned = await react({
      model: scriptedModel([]),
      middleware: [{ onAgent: () => `Ring ${PHONE}.` }, redact()],
    });
    expect((await canned.call("Who?")).text).toBe("Ring [phone].");

    const expert = await react({ name: "expert", model: scriptedModel([`Ring ${PHONE}.`]) });
    const model = scriptedModel([call("expert", { task: "Who?" }), "Done."]);
    const agent = await react({ model, tools: [asTool(expert, { description: "Knows." })], middleware: [redact()] });
    expect(JSON.stringify(await collect(agent.streamEvents("Who?")))).not.toContain(PHONE);
    expect(said(model.requests[1], "tool")[0]).toContain("Ring [phone].");
  });
});

describe("onToolResult", () => {
  test("an evicted result is saved masked, and a tool's progress is not sent", async () => {
    const workspace = folder();
    const dump = tool("dump", (_, ctx) => {
      ctx.progress(PHONE);
      return `Customer ${PHONE}\n`.repeat(100);
    });
    const model = scriptedModel([call("dump"), "Done."]);
    const agent = await harness({
      model,
      workspace,
      tools: [dump],
      memory: false,
      redact: true,
      eviction: { maxChars: 200 },
    });
    const events = await collect(agent.streamEvents("Dump.", ana));
    expect(filesIn(workspace)).toContain("Customer [phone]\n".repeat(100));
    expect(filesIn(workspace) + JSON.stringify(events)).not.toContain(PHONE);
  });

  test("the results and errors of a workflow's steps are masked, and stay JSON", async () => {
    const look = tool("look", () => ({ phone: Number(PHONE) }), { effect: "read" });
    const run = async (_, flow) => [
      await flow.step("read", () => ({ note: `line\n${PHONE}` })),
      await flow.call("look", {}),
      await flow.step("fail", () => Promise.reject(new Error(`No ${PHONE}`))).catch((error) => error.message),
    ];
    const workflow = defineWorkflow({ name: "find", description: "Finds.", input: { type: "object" }, run });
    const agent = await react({ model: scriptedModel([]), tools: [look, workflow], middleware: [redact()] });
    const session = agent.session(ana);
    const { output } = await session.wait((await session.run("find")).turnId);
    expect(output).toEqual([{ note: "line\n[phone]" }, { phone: "[phone]" }, "No [phone]"]);
    expect(await logOf(session)).not.toContain(PHONE);
  });

  test("a refused result is withheld, and the model is told that the tool ran", async () => {
    const model = scriptedModel([call("pay"), "Done."]);
    const onToolResult = () => Promise.reject(new Error("Secret."));
    await (await react({ model, tools: [tool("pay", () => PHONE)], middleware: [{ onToolResult }] })).call("Pay.");
    expect(said(model.requests[1], "tool")).toEqual([
      "pay ran, and its result is withheld. Refused by onToolResult of middleware[0]: Secret.",
    ]);
  });
});
