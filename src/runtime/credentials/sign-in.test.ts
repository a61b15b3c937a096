import { createClient } from "belay-harness/client";
import { assertReplay, scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  ana,
  byHistory,
  call,
  calls,
  collect,
  gate,
  harness,
  nextEvent,
  react,
  said,
  tool,
  workflow,
} from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { serveAgents } from "../../server/serve.fixture.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";
import { bookTool, consent, KEY, REDIRECT_URL, startProvider } from "./provider.fixture.ts";

const credentials = { key: KEY, redirectUrl: REDIRECT_URL };
const BOOKED = 'Booked for ana with Bearer [hidden] {"box":1}';
const repeatResults = (first) => (request) => said(request, "tool").join("\n") || first;

function optionsFor(provider, rest = {}) {
  const model = scriptedModel(repeatResults(call("book", { box: 1 })));
  return { name: "support", model, credentials, tools: [bookTool(provider)], ...rest };
}

/** Sends the browser's callback to `agent`, and gives the turn's next reply. */
async function signIn(agent, reply, person = "ana") {
  const { searchParams } = await consent(reply.pending[0].args.url, person);
  const stopped = nextEvent(agent, ({ type, sessionId }) => type === "agent_result" && sessionId === reply.sessionId);
  await agent.finishSignIn(searchParams);
  return (await stopped).reply;
}

async function signedIn(rest?) {
  const provider = await startProvider();
  const agent = await react(optionsFor(provider, rest));
  await signIn(agent, await agent.call("Book", ana));
  return { provider, agent, book: () => agent.call("Book", { userId: "ana" }) };
}

onEachStore((newStore) => {
  test("a sign-in ends after a restart, and nodes then refresh a token only once", async () => {
    const provider = await startProvider();
    const options = optionsFor(provider, { store: await newStore() });
    const first = await react(options);
    const asked = await first.call("Book", ana);
    expect(asked.pending).toMatchObject([{ kind: "authorization", tool: "book", args: { server: "crm" } }]);
    await first.close();

    const nodes = [await react(options)];
    expect((await signIn(nodes[0], asked)).text).toBe(BOOKED);
    nodes.push(await react(options));
    provider.access.clear();
    const replies = await Promise.all([...nodes, ...nodes].map((node) => node.call("Book", { userId: "ana" })));
    expect([replies.map(({ text }) => text), provider.refreshes]).toEqual([Array(4).fill(BOOKED), 1]);
    expect([provider.served.length, provider.redirects.size]).toEqual([5, 1]);

    const log = await collect(nodes[0].session(ana).export());
    expect(provider.issued.filter((token) => log.join().includes(token))).toEqual([]);
    expect(await nodes[0].credentials(ana).list()).toEqual(["oauth:crm"]);
    expect((await nodes[0].call("Book", { userId: "bo" })).status).toBe("suspended");
    await nodes[0].import(log, { userId: "ana", sessionId: "copy" });
  });
});

test("a recording with a sign-in replays", async () => {
  const { provider, agent } = await signedIn();
  await assertReplay(agent.session(ana).export(), optionsFor(provider), { harness: false });
  expect(provider.served).toEqual(["ana"]);
});

test("a provider that is down keeps the sign-in, and only a refusal asks again", async () => {
  const { provider, agent, book } = await signedIn();
  provider.access.clear();
  provider.isDown = true;
  expect((await book()).text).toContain("The sign-in to crm could not be renewed: status 503");
  provider.isDown = false;
  expect((await book()).text).toBe(BOOKED);
  provider.access.clear();
  provider.refresh.clear();
  const asked = await book();
  expect(await agent.credentials(ana).list()).toEqual([]);
  expect((await signIn(agent, asked)).text).toBe(BOOKED);
});

test("signing out during a refresh stands", async () => {
  const { provider, agent, book } = await signedIn();
  provider.access.clear();
  provider.beforeToken = () => agent.credentials(ana).delete("oauth:crm");
  expect([(await book()).status, await agent.credentials(ana).list()]).toEqual(["suspended", []]);
});

test("a token is not sent to another origin that takes the server's name", async () => {
  const { agent } = await signedIn();
  const other = await startProvider();
  const reply = await agent.with({ tools: [bookTool(other)] }).call("Book", { userId: "ana" });
  expect([reply.status, await agent.credentials(ana).list()]).toEqual(["suspended", ["oauth:crm"]]);
});

test("a user who is erased just before the callback stores her token keeps none", async () => {
  const store = createMemoryStore();
  const agent = await react(optionsFor(await startProvider(), { store }));
  const { searchParams } = await consent((await agent.call("Book", ana)).pending[0].args.url, "ana");
  const { put } = store.files;
  vi.spyOn(store.files, "put").mockImplementation(async (scope, path, ...rest) => {
    if (path === "oauth:crm") await agent.eraseUser("ana");
    return put(scope, path, ...rest);
  });
  await expect(agent.finishSignIn(searchParams)).rejects.toMatchObject({ code: "not_found" });
  expect(await agent.credentials(ana).list()).toEqual([]);
});

test("a link works once, also for two callbacks at the same time", async () => {
  const provider = await startProvider();
  const agent = await react(optionsFor(provider));
  const { url } = (await agent.call("Book", ana)).pending[0].args;
  const [hers, strangers] = [await consent(url, "ana"), await consent(url, "eve")];
  const [reached, released] = [gate(), gate()];
  provider.beforeToken = () => reached.open() ?? released.opened;
  const finished = agent.finishSignIn(hers.searchParams);
  await reached.opened;
  await expect(agent.finishSignIn(strangers.searchParams)).rejects.toMatchObject({ code: "not_found" });
  released.open();
  expect(await finished).toEqual({ server: "crm", userId: "ana" });
  await expect(agent.finishSignIn(strangers.searchParams)).rejects.toMatchObject({ code: "not_found" });
  expect(await agent.finishSignIn(new URLSearchParams("state=made-up&code=1"))).toBeUndefined();
});

test.each([
  ["denied", (agent, { id }) => agent.session(ana).respond(id, { decision: "deny" })],
  ["replaced by a new message", (agent) => agent.call("Never mind", ana)],
  ["erased with its user", (agent) => agent.eraseUser("ana")],
  ["an hour old", (_, { expiresAt }) => vi.setSystemTime(expiresAt)],
])("a link dies with a request that is %s", async (_, end) => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const agent = await react(optionsFor(await startProvider()));
  const [request] = (await agent.call("Book", ana)).pending;
  const { searchParams } = await consent(request.args.url, "ana");
  await end(agent, request);
  await expect(agent.finishSignIn(searchParams)).rejects.toMatchObject({ code: "not_found" });
  expect(await agent.credentials(ana).list()).toEqual([]);
});

test("only the callback signs in, and a refusal denies the call", async () => {
  const agent = await react(optionsFor(await startProvider()));
  const asked = await agent.call("Book", ana);
  for (const answer of [{ decision: "approve" }, { result: "done" }])
    await expect(agent.session(ana).respond(asked.pending[0].id, answer)).rejects.toThrow("args.url");
  expect((await signIn(agent, asked, "")).text).toMatch(/was not made.*crm was refused \(access_denied\)/);
});

test("signing in approves nothing, and keeps an approval that was given", async () => {
  const provider = await startProvider();
  let needsApproval = false;
  const tools = [bookTool(provider, { oauth: true }, { approval: () => needsApproval })];
  const agent = await react(optionsFor(provider, { tools }));
  const asked = await agent.call("Book", ana);
  needsApproval = true;
  const [approval] = (await signIn(agent, asked)).pending;
  expect(approval).toMatchObject({ kind: "approval", args: { box: 1 } });

  await agent.credentials(ana).delete("oauth:crm");
  const again = await agent.call([], { ...ana, answers: { [approval.id]: { decision: "approve", args: { box: 2 } } } });
  expect((await signIn(agent, again)).text).toContain('Booked for ana with Bearer [hidden] {"box":2}');
});

test("one sign-in serves parallel calls, a workflow's call and a child's", async () => {
  const provider = await startProvider();
  const tools = [
    bookTool(provider, { oauth: true }, { effect: "read" }),
    workflow("trip", (_, flow) => flow.call("book", { box: 1 })),
  ];
  const spawn = call("agent_spawn", { agent_id: "general", task: "Child" });
  for (const first of [calls(call("book", { box: 1 }), call("book", { box: 2 })), call("trip"), spawn]) {
    const script = (request) =>
      repeatResults(said(request, "user").includes("Book") ? first : call("book", { box: 1 }))(request);
    const agent = await harness(optionsFor(provider, { model: scriptedModel(script), tools, memory: false }));
    const reply = await signIn(agent, await agent.call("Book", ana));
    expect(reply.text).toContain(BOOKED);
  }
});

test("a script goes on after a sign-in, and repeats no write that it made before", async () => {
  const provider = await startProvider();
  const note = vi.fn(() => "Noted.");
  const code = "await tools.note({}); return await tools.book({ box: 1 });";
  const model = scriptedModel(repeatResults(call("run_code", { code })));
  const tools = [bookTool(provider), tool("note", note)];
  const agent = await harness(optionsFor(provider, { model, tools, codeMode: true, memory: false }));
  expect((await signIn(agent, await agent.call("Book", ana))).text).toContain("Booked for ana with Bearer [hidden]");
  expect([note.mock.calls.length, provider.served]).toEqual([1, ["ana"]]);
});

test("a background tool waits for its sign-in after the turn has ended", async () => {
  const provider = await startProvider();
  const tools = [bookTool(provider, { oauth: true }, { background: true })];
  const agent = await harness(optionsFor(provider, { tools, memory: false }));
  expect((await agent.call("Book", ana)).status).toBe("completed");
  const pending = () => agent.session(ana).pending();
  await vi.waitFor(async () => expect(await pending()).toHaveLength(1), { timeout: 10_000 });
  const [request] = await pending();
  await agent.finishSignIn((await consent(request.args.url, "ana")).searchParams);
  await vi.waitFor(() => expect(provider.served).toEqual(["ana"]), { timeout: 10_000 });
});

test("a provider that cannot be used gives an error that names the server", async () => {
  const provider = await startProvider();
  const agent = await react(optionsFor(provider));
  for (const metadata of [{ registration_endpoint: undefined }, { authorization_endpoint: "file:///a" }]) {
    provider.metadata = metadata;
    expect((await agent.call("Book")).text).toMatch(/The sign-in to crm could not start.*clientId/);
  }
  expect((await agent.call("Book", { extra: { channel: { isGroup: true } } })).text).toContain(
    "A group cannot sign in",
  );
});

test("over HTTP: the link in a chat completion, the callback's page, and the client", async () => {
  const provider = await startProvider();
  provider.redirects.set("desk", REDIRECT_URL);
  const oauth = { clientId: "desk", authorizationUrl: `${provider.url}/a`, tokenUrl: `${provider.url}/t` };
  const model = scriptedModel(byHistory([call("book"), "Done."]));
  const { url, ask } = await serveAgents([
    await react(optionsFor(provider, { model, tools: [bookTool(provider, { oauth })] })),
  ]);
  const { body } = await ask("/v1/chat/completions", {
    model: "support",
    messages: [{ role: "user", content: "Book" }],
  });
  const [, link] = /sign in to crm.*?(http\S+)\s/.exec(`${body.choices[0].message.content} `);
  const { pathname, search } = await consent(link, "ana");
  const open = () => fetch(url + pathname + search);

  provider.isDown = true;
  expect((await open()).status).toBe(502);
  provider.isDown = false;
  expect(await (await open()).text()).toContain("crm account for the user &quot;ana&quot;");
  expect((await open()).status).toBe(404);

  const of = (user) => createClient({ url, token: `${user}-key` }).agent("support").credentials;
  await of("ana").set("邮箱", "nightingale");
  await expect(of("ana").set("oauth:crm", "x")).rejects.toMatchObject({ status: 400 });
  expect(await of("ana").list()).toEqual(["oauth:crm", "邮箱"]);
  await of("ana").delete("oauth:crm");
  expect(await of("ana").list()).toEqual(["邮箱"]);
});
