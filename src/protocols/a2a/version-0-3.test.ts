import { expect, test } from "vitest";
import { call, serve, tool } from "../serve.fixture.ts";

const message = (text, more) => ({
  kind: "message",
  messageId: crypto.randomUUID(),
  role: "user",
  parts: [{ kind: "text", text }],
  ...more,
});

test("a client of A2A 0.3 reads the card, streams, answers, and gets the task", async () => {
  const { url } = await serve("ReAct", [call("pay"), "Paid."], {
    tools: [tool("pay", () => "paid", { approval: true })],
  });
  const card = await (await fetch(`${url}/v1/agents/support/a2a/.well-known/agent-card.json`)).json();
  expect(card).toMatchObject({ protocolVersion: "0.3.0", preferredTransport: "JSONRPC" });
  const post = (method, params) =>
    fetch(`${url}${new URL(card.url).pathname}`, {
      method: "POST",
      headers: { authorization: "Bearer ana", "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 7, method, params }),
    });
  const rpc = async (method, params) => (await post(method, params)).json();

  const frames = await (await post("message/stream", { message: message("Pay.") })).text();
  const updates = frames.match(/(?<=^data: ).*/gm).map((line) => JSON.parse(line).result);
  expect(updates[0].kind).toBe("task");
  expect(updates.at(-1)).toMatchObject({ kind: "status-update", status: { state: "input-required" }, final: true });

  const { id } = updates[0];
  const done = {
    kind: "task",
    status: { state: "completed" },
    artifacts: [{ parts: [{ kind: "text", text: "Paid." }] }],
  };
  const answer = { message: message("approve", { taskId: id }), configuration: { acceptedOutputModes: [] } };
  expect(await rpc("message/send", answer)).toMatchObject({ id: 7, result: done });
  expect((await rpc("tasks/get", { id })).result).toMatchObject(done);

  const failures = [
    await rpc("tasks/get", { id: "none" }),
    await rpc("tasks/resubscribe", { id: "none" }),
    await rpc("tasks/cancel", { id }),
    await rpc("tasks/pushNotificationConfig/get", { id }),
    await rpc("message/send", { message: { role: "user" } }),
  ];
  expect(failures.map(({ error }) => error.code)).toEqual([-32001, -32001, -32002, -32003, -32602]);
});
