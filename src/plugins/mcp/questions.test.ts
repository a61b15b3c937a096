import { pathToFileURL } from "node:url";
import { Server as CurrentServer, createMcpHandler, inputRequired } from "@modelcontextprotocol/server";
import { describe, expect, test } from "vitest";
import { root, start } from "../../cli/belay.fixture.ts";
import { toElicitResult } from "./elicitation.ts";
import { agentWith, asking, deskServer, order, serveFetch, sharedStore } from "./servers.fixture.ts";

const requestedSchema = { type: "object", properties: { reason: { type: "string" } }, required: ["reason"] };

describe("a server that keeps its call open", () => {
  test("asks each user their own question on one connection, and a direct call is suspended meanwhile", async () => {
    const desk = await deskServer();
    const agent = await agentWith({ desk: { url: desk.url } });
    const ids = (userId) => ({ userId, sessionId: "s" });
    const [ana, bo] = await Promise.all(
      ["ana", "bo"].map((ref) => agent.call(order("desk__cancel", { ref }), ids(ref))),
    );
    expect([ana.pending, bo.pending]).toMatchObject([
      [{ kind: "question", args: { question: "Why cancel ana?", schema: requestedSchema } }],
      [{ args: { question: "Why cancel bo?" } }],
    ]);
    await agent.session(ids("bo")).respond(bo.pending[0].id, { decision: "deny" });
    await agent.session(ids("ana")).respond(ana.pending[0].id, { result: "storm" });
    expect((await agent.session(ids("ana")).wait(ana.turnId)).text).toBe("ana: accept storm");
    expect((await agent.session(ids("bo")).wait(bo.turnId)).text).toBe("bo: decline");
    expect(desk.did.toSorted()).toEqual(["cancel ana", "cancel bo"]);
  });

  test("gets an answer that is given on another node", async () => {
    const desk = await deskServer();
    const store = sharedStore();
    const { turnId, request } = await asking(await agentWith({ desk: { url: desk.url } }, store), "desk__cancel");
    const session = (await agentWith({ desk: { url: desk.url } }, store)).session({ sessionId: "s" });
    await session.respond(request.id, { result: { reason: "fog" } });
    expect((await session.wait(turnId)).text).toBe("B1: accept fog");
    expect(desk.did).toEqual(["cancel B1"]);
  });

  test("leaves an uncertain write if its process stops", async () => {
    const desk = await deskServer();
    const store = sharedStore();
    const first = await agentWith({ desk: { url: desk.url } }, store);
    await asking(first, "desk__cancel");
    await first.close();
    const session = (await agentWith({ desk: { url: desk.url } }, store)).session({ sessionId: "s" });
    await expect
      .poll(() => session.pending(), { timeout: 60_000 })
      .toMatchObject([{ kind: "uncertain", args: { ref: "B1" } }]);
    expect(desk.did).toEqual(["cancel B1"]);
  });

  test("leaves an uncertain write if its process is killed, and the call is made again only when approved", async () => {
    const desk = await deskServer();
    const servers = { desk: { url: desk.url } };
    const options = { ...sharedStore(), leaseMs: 1000 };
    const program = `import { createHarnessAgent } from "${pathToFileURL(root)}/dist/index.js";
      import { scriptedModel } from "${pathToFileURL(root)}/dist/testing.js";
      const model = scriptedModel([{ calls: [${order("desk__cancel", { ref: "B1" })}] }]);
      const agent = await createHarnessAgent({ model, ...${JSON.stringify({ ...options, mcp: { servers } })} });
      const session = agent.session({ sessionId: "s" });
      console.log(JSON.stringify(await session.wait((await session.submit("Cancel.")).turnId)));`;
    const { child, printed, done } = start(process.execPath, ["--input-type=module", "-e", program], { input: null });
    const { turnId, pending } = JSON.parse(await printed(/.*\n/));
    expect(pending).toMatchObject([{ kind: "question" }]);
    child.kill("SIGKILL");
    await done;
    expect(child.signalCode).toBe("SIGKILL");

    const session = (await agentWith(servers, options)).session({ sessionId: "s" });
    await expect
      .poll(() => session.pending(), { timeout: 60_000 })
      .toMatchObject([{ kind: "uncertain", args: { ref: "B1" } }]);
    expect(desk.did).toEqual(["cancel B1"]);
    await session.respond((await session.pending())[0].id, { decision: "approve" });
    await session.respond((await session.wait(turnId)).pending[0].id, { result: "fog" });
    expect((await session.wait(turnId)).text).toBe("B1: accept fog");
    expect(desk.did).toEqual(["cancel B1", "cancel B1"]);
  });

  test("is told when the turn is interrupted", async () => {
    const desk = await deskServer();
    const { session } = await asking(await agentWith({ desk: { url: desk.url } }), "desk__cancel");
    await session.interrupt();
    await expect.poll(() => desk.actions, { timeout: 60_000 }).toEqual(["cancel"]);
  });
});

test("a server that takes only 2026-07-28 asks a question that outlives the process", async () => {
  const seen = [];
  const inputSchema = { type: "object", properties: { ref: { type: "string", "x-mcp-header": "Ref" } } };
  const handler = createMcpHandler(
    ({ requestInfo }) => {
      const server = new CurrentServer({ name: "desk", version: "1" }, { capabilities: { tools: {} } });
      server.setRequestHandler("tools/list", () => ({ tools: [{ name: "cancel", inputSchema }] }));
      server.setRequestHandler("tools/call", (_, { mcpReq }) => {
        seen.push([requestInfo.headers.get("mcp-param-ref"), mcpReq.requestState()]);
        const why = mcpReq.inputResponses?.why;
        if (why) return { content: [{ type: "text", text: why.content.reason }] };
        const inputRequests = { why: inputRequired.elicit({ message: "Why?", requestedSchema }) };
        return inputRequired({ inputRequests, requestState: "asked" });
      });
      return server;
    },
    { legacy: "reject" },
  );
  const servers = { desk: { url: await serveFetch(handler.fetch) } };
  const store = sharedStore();
  const first = await agentWith(servers, store);
  const { turnId, request } = await asking(first, "desk__cancel");
  await first.close();

  const session = (await agentWith(servers, store)).session({ sessionId: "s" });
  await session.respond(request.id, { result: { other: 1 } });
  const [again] = (await session.wait(turnId)).pending;
  expect(again.args.question).toMatch(/^Why\?\nThat answer does not fit.*reason \(string\)/);
  await session.respond(again.id, { result: { reason: "ice" } });
  expect((await session.wait(turnId)).text).toBe("ice");
  expect(seen).toEqual([
    ["B1", undefined],
    ["B1", "asked"],
  ]);
});

test.each([
  [{ boxes: { type: "integer" } }, "１２", { action: "accept", content: { boxes: 12 } }],
  [{ boxes: { type: "integer" } }, "many", undefined],
  [{ sure: { type: "boolean" } }, "否", { action: "accept", content: { sure: false } }],
  [{ size: { type: "string", enum: ["S", "L"] } }, "l", { action: "accept", content: { size: "L" } }],
  [
    { a: { type: "string" }, b: { type: "number", default: 2 } },
    '{"a":"x"}',
    { action: "accept", content: { a: "x", b: 2 } },
  ],
  [{ a: { type: "string" }, b: { type: "string" } }, "x", undefined],
  [{}, "yes", { action: "accept", content: {} }],
  [{}, "wait a moment", { action: "decline" }],
])("the form %j with the answer %j gives %j", (properties, result, expected) => {
  expect(toElicitResult({ result }, { message: "", requestedSchema: { properties } })).toEqual(expected);
});
