import { join } from "node:path";
import { ListTasksRequest, SendMessageRequest, StreamResponse, Task } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { describe, expect, test, vi } from "vitest";
import { ModelError } from "../../core/model.ts";
import { bookTool, consent, KEY, REDIRECT_URL, startProvider } from "../../runtime/credentials/provider.fixture.ts";
import { all, call, folder, gate, handWritten, KINDS, mount, serve, stall, texts, tool } from "../serve.fixture.ts";

const request = (parts, more = {}, configuration) =>
  SendMessageRequest.fromJSON({
    message: {
      messageId: crypto.randomUUID(),
      role: "ROLE_USER",
      parts: typeof parts === "string" ? [{ text: parts }] : parts,
      ...more,
    },
    configuration,
  });

async function connect({ url }, user = "ana") {
  const client = await new ClientFactory().createFromUrl(`${url}/v1/agents/support/a2a/`);
  const options = { serviceParameters: { authorization: `Bearer ${user}` } };
  const events = async (stream) => (await all(stream)).map((each) => StreamResponse.toJSON(each));
  return {
    client,
    send: async (...args) => Task.toJSON(await client.sendMessage(request(...args), options)),
    stream: (...args) => events(client.sendMessageStream(request(...args), options)),
    subscribe: (id) => client.resubscribeTask({ id }, options),
    get: async (id) => Task.toJSON(await client.getTask({ id }, options)),
    cancel: async (id) => Task.toJSON(await client.cancelTask({ id }, options)),
    list: (query = {}) => client.listTasks(ListTasksRequest.fromJSON(query), options),
  };
}

const state = (task) => task.status.state.replace("TASK_STATE_", "");
const answer = (task) => task.artifacts[0].parts[0].text;
const now = { returnImmediately: true };

describe.each(KINDS)("%s", (kind) => {
  test("a context is a session, and its tasks are its user's alone", async () => {
    const world = await serve(kind, ["a", "b", "c"]);
    const [ana, bo] = [await connect(world), await connect(world, "bo")];
    const first = await ana.send("A");
    const { contextId } = first;
    expect([state(first), answer(first), answer(await ana.send("B", { contextId }))]).toEqual(["COMPLETED", "a", "b"]);
    expect(await ana.get(first.id)).toMatchObject({ artifacts: first.artifacts, history: first.history });
    await expect(bo.get(first.id)).rejects.toMatchObject({ name: "TaskNotFoundError" });
    await expect(bo.cancel(first.id)).rejects.toMatchObject({ name: "TaskNotFoundError" });
    await expect(ana.cancel(first.id)).rejects.toMatchObject({ name: "TaskNotCancelableError" });
    await bo.send("C", { contextId });
    expect(world.model.requests.map(({ messages }) => texts(messages))).toEqual([["A"], ["A", "a", "B"], ["C"]]);
    const page = await ana.list({ pageSize: 1 });
    expect([page.totalSize, (await ana.list({ pageToken: page.nextPageToken })).tasks[0].id]).toEqual([2, first.id]);
  });

  test("a stream builds the answer as one artifact", async () => {
    const script = [call("look", {}, { text: "Checking." }), "It sails on Friday, from Ningbo."];
    const events = await (await connect(await serve(kind, script, { tools: [tool("look", () => "seen")] }))).stream(
      "When?",
    );
    const updates = events.flatMap((event) => event.artifactUpdate ?? []);
    const built = updates.reduce((text, { append, artifact }) => (append ? text : "") + artifact.parts[0].text, "");
    expect([state(events[0].task), built, updates.at(-1).lastChunk, state(events.at(-1).statusUpdate)]).toEqual([
      "WORKING",
      script[1],
      true,
      "COMPLETED",
    ]);
  });

  test("a suspended turn requires input, in words or by id, and can be cancelled", async () => {
    const pay = vi.fn(() => "paid");
    const script = [call("pay"), call("pay", { b: 1 }), call("pay", { c: 1 })];
    const { send, cancel, get } = await connect(
      await serve(kind, script, { tools: [tool("pay", pay, { approval: true })] }),
    );
    const { id: taskId, ...first } = await send("Pay.");
    expect([state(first), first.status.message.parts[0].text]).toEqual([
      "INPUT_REQUIRED",
      expect.stringContaining("pay {}"),
    ]);
    const second = await send("approve", { taskId });
    const [{ id }] = second.status.message.parts[1].data.pending;
    expect((await send([{ data: { answers: { [id]: { decision: "deny" } } } }], { taskId })).id).toBe(taskId);
    expect([state(await cancel(taskId)), state(await get(taskId)), pay.mock.calls.length]).toEqual([
      "CANCELED",
      "CANCELED",
      1,
    ]);
  });

  test("a running or a queued task is cancelled", async () => {
    const { asked, entry } = stall();
    const { send, cancel, get } = await connect(await serve(kind, [entry]));
    const running = await send("Go.", {}, now);
    const queued = await send("More.", { contextId: running.contextId }, now);
    await asked;
    expect([state(await get(queued.id)), state(await cancel(queued.id)), state(await cancel(running.id))]).toEqual([
      "WORKING",
      "CANCELED",
      "CANCELED",
    ]);
  });
});

test("tasks outlive the server, failed ones too", async () => {
  const store = join(folder(), "belay.db");
  const before = await serve("ReAct", ["a", new ModelError("fatal", "no key")], { store });
  const { send } = await connect(before);
  const [good, bad] = [await send("A"), await send("B")];
  await before.agent.close();
  const { get } = await connect(await serve("ReAct", [], { store }));
  expect(answer(await get(good.id))).toBe("a");
  expect((await get(bad.id)).status).toMatchObject({
    state: "TASK_STATE_FAILED",
    message: { parts: [{ text: expect.stringContaining("no key") }] },
  });
});

test("a message that is sent again gives the same task", async () => {
  const world = await serve("ReAct", ["a", "b"]);
  const { send } = await connect(world);
  const same = { messageId: "m1", contextId: "c1" };
  const first = await send("A", same);
  await send("B", { contextId: "c1" });
  expect(await send("A", same)).toMatchObject({ id: first.id, artifacts: first.artifacts });
});

test.each(["Belay's", "a hand-written"])("a task of %s agent is subscribed to", async (whose) => {
  const slow = gate();
  const world =
    whose === "Belay's" ? await serve("ReAct", [slow.opened]) : await mount([handWritten(() => slow.opened)]);
  const { send, subscribe, get } = await connect(world);
  const { id } = await send("Go.", {}, now);
  const cases = [];
  for await (const { payload } of subscribe(id)) slow.open("Friday.", cases.push(payload.$case));
  expect([cases, answer(await get(id))]).toEqual([
    ["task", "artifactUpdate", "artifactUpdate", "statusUpdate"],
    "Friday.",
  ]);
});

test("a hand-written agent's tasks are scoped, answered and cancelled", async () => {
  const pending = [{ id: "q", kind: "question", tool: "ask", args: { question: "Which port?" } }];
  const agent = handWritten((input, { answers }) => {
    if (input === "Stall.") return new Promise(() => {});
    return answers ? `To ${answers.q.result}.` : { status: "suspended", text: "", pending };
  });
  const world = await mount([agent], { authenticated: true });
  const [{ send, cancel, list, client }, bo] = [await connect(world), await connect(world, "bo")];
  expect((await client.getAgentCard()).securitySchemes.bearer.scheme.value.scheme).toBe("Bearer");
  const { id: taskId } = await send("Go.");
  await expect(bo.send("Busan", { taskId })).rejects.toMatchObject({ name: "TaskNotFoundError" });
  expect(answer(await send("Ningbo", { taskId }))).toBe("To Ningbo.");
  await expect(send("Again", { taskId })).rejects.toMatchObject({ name: "UnsupportedOperationError" });
  expect(state(await cancel((await send("Stall.", {}, now)).id))).toBe("CANCELED");
  expect([agent.calls.at(-1).signal.aborted, (await list()).totalSize, (await bo.list()).totalSize]).toEqual([
    true,
    2,
    0,
  ]);
});

const sending = (message) => ({
  method: "SendMessage",
  params: { message: { messageId: "m", parts: [{ text: "x" }], ...message } },
});

test.each([
  ["{", -32700, "JSON"],
  [{ method: 7 }, -32600, "method"],
  [{ method: "tasks/send" }, -32601, "tasks/send"],
  [{ method: "SendMessage" }, -32602, "params.message"],
  [sending({ parts: [] }), -32602, "params.message.parts"],
  [sending({ parts: [{ text: 7 }] }), -32602, "parts[0].text"],
  [{ method: "GetTask", params: { id: "nothing" } }, -32001, "nothing"],
])("%j is refused with %i, naming %s", async (body, code, named) => {
  const { post } = await mount([handWritten(() => "ok")]);
  const response = await post(
    "/v1/agents/support/a2a",
    typeof body === "string" ? body : { jsonrpc: "2.0", id: 1, ...body },
  );
  expect([Math.floor(response.status / 100), (await response.json()).error]).toMatchObject([
    4,
    { code, message: expect.stringContaining(named) },
  ]);
});

test("only a denial answers a sign-in, so other text leaves its link working", async () => {
  const options = { tools: [bookTool(await startProvider())], credentials: { key: KEY, redirectUrl: REDIRECT_URL } };
  const world = await serve("harness", [call("book"), "Not booked.", call("book"), "Booked."], options);
  async function send(text, taskId) {
    const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }], taskId };
    const body = { jsonrpc: "2.0", id: 1, method: "SendMessage", params: { message } };
    return (await world.post("/v1/agents/support/a2a", body)).json();
  }
  const denied = await send("deny", (await send("Book.")).result.task.id);
  expect(denied.result.task.artifacts[0].parts).toEqual([{ text: "Not booked." }]);

  const { id, contextId, status } = (await send("Book.")).result.task;
  for (const text of ["approve", "ok, one moment"]) {
    expect((await send(text, id)).error.message).toContain("waits for a sign-in");
  }
  await world.agent.finishSignIn((await consent(/http\S+/.exec(status.message.parts[0].text)[0], "ana")).searchParams);
  expect((await world.session(contextId).wait(id.split(".")[0])).text).toBe("Booked.");
});
