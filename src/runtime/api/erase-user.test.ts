import { existsSync } from "node:fs";
import { join } from "node:path";
import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, byHistory, call, gate, harness, react, tool } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { folder } from "../../../test/folder.ts";

const scope = { agent: "agent", userId: "ana", area: "notes" };
const outcomeOf = (work) =>
  work.then(
    () => "written",
    (error) => error.code,
  );
const filesOf = async (agent) => (await agent.workspace(ana).own.list("", { recursive: true })).map(({ path }) => path);

/** Work that ignores its signal, and writes when the test lets it. */
function lateWriter(writes) {
  const [started, proceed, done] = [gate(), gate(), gate()];
  async function run(given) {
    started.open();
    await proceed.opened;
    done.open(await Promise.all(writes(given).map(outcomeOf)));
  }
  function finish() {
    proceed.open();
    return done.opened;
  }
  return { run, started: started.opened, finish };
}

/** One node that only takes requests and one worker, on the same store and workspace. */
async function twoNodes(store, workerOptions, shared = {}) {
  const options = {
    name: "agent",
    store,
    workspace: folder(),
    model: "fake:fake",
    memory: false,
    leaseMs: 60_000,
    ...shared,
  };
  const api = await harness({
    ...options,
    plugins: workerOptions.plugins?.map(({ name, jobs }) => ({ name, jobs })),
    worker: false,
  });
  return { api, worker: await harness({ ...options, ...workerOptions }) };
}

const erasures = [
  ["eraseUser", (agent) => agent.eraseUser("ana")],
  ["delete", (agent) => agent.session(ana).delete()],
];

onEachStore((newStore) => {
  test.each(erasures)("a job on another node writes nothing after %s, even once the user is back", async (_, erase) => {
    let host;
    function keepHost(given) {
      host = given;
    }
    const job = lateWriter(() => [
      host.workspace(ana).write("note.md", "4417"),
      host.store.files.put(scope, "note", new Uint8Array(1)),
      host.session(ana).submit("Back again."),
      host.schedule({ name: "late", key: "again", userId: "ana", delayMs: 0 }),
    ]);
    const plugin = { name: "late", jobs: { late: job.run }, start: keepHost };
    const { api, worker } = await twoNodes(await newStore(), { plugins: [plugin] });
    await api.call("Hello.", ana);
    await host.schedule({ name: "late", key: ana.sessionId, userId: "ana", delayMs: 0 });
    await job.started;
    await erase(api);

    await worker.call("I am back.", { userId: "ana", sessionId: "s2" });
    await host.workspace(ana).write("new.md", "new");
    expect(await job.finish()).toEqual(Array(4).fill("conflict"));
    expect(await filesOf(api)).toEqual(["new.md"]);
    expect(await host.store.files.list(scope, "")).toEqual([]);
    expect((await api.sessions({ userId: "ana" })).map(({ sessionId }) => sessionId)).toEqual(["s2"]);
  });

  test.each(["local", "store"])("a tool on another node writes nothing to an erased %s room", async (filesystem) => {
    const writer = lateWriter(({ workspace }) => [
      workspace.write("a.md", "4417"),
      workspace.own.append("b.md", "4417"),
      workspace.exec("echo 4417 > c.md", { timeoutMs: 5000 }),
    ]);
    const tools = [tool("late", (_, ctx) => writer.run(ctx), { effect: "read" })];
    const model = scriptedModel(byHistory([call("late"), "Done."]));
    const { api } = await twoNodes(await newStore(), { tools, model }, { filesystem });
    await api.session(ana).submit("Go.");
    await writer.started;
    await api.eraseUser("ana");
    await api.call("I am back.", ana);
    expect(await writer.finish()).toEqual(Array(3).fill("conflict"));
    expect(await filesOf(api)).toEqual([]);
  });

  test("a command on another node is killed when its user is erased", async () => {
    const [started, ended] = [gate(), gate()];
    async function run(_, { workspace }) {
      const options = { timeoutMs: 60_000, onOutput: started.open };
      await workspace.exec("echo up; sleep 60", options).finally(ended.open);
    }
    const model = scriptedModel([call("loop")]);
    const { api } = await twoNodes(await newStore(), { tools: [tool("loop", run, { effect: "read" })], model });
    await api.session(ana).submit("Go.");
    await started.opened;
    await api.eraseUser("ana");
    await ended.opened;
    expect(await filesOf(api)).toEqual([]);
  });
});

test("code that outlives its turn can write for as long as the session exists", async () => {
  const kept = gate();
  const keep = tool("keep", (_, { workspace }) => kept.open(workspace), { effect: "read" });
  const agent = await harness({ model: scriptedModel([call("keep"), "Done."]), tools: [keep], memory: false });
  await agent.call("Go.", ana);
  const room = await kept.opened;
  expect(await outcomeOf(room.write("a.md", "kept"))).toBe("written");
  await agent.eraseUser("ana");
  expect(await outcomeOf(room.write("a.md", "kept"))).toBe("conflict");
});

test("an answer does not bring back a session that is deleted as it is sent", async () => {
  function start({ store }) {
    const { deliver } = store;
    store.deliver = async (delivery) => {
      if (delivery.items[0]?.id.startsWith("answer:")) await store.delete(delivery.key);
      return deliver(delivery);
    };
  }
  const options = { model: scriptedModel([call("ask")]), tools: [tool("ask")], plugins: [{ name: "race", start }] };
  const agent = await react(options);
  const { pending } = await agent.call("Go.", ana);
  const answers = { [pending[0].id]: { result: "yes" } };
  await expect(agent.call([], { ...ana, answers })).rejects.toMatchObject({ code: "not_found" });
  expect(await agent.sessions({ userId: "ana" })).toEqual([]);
});

test("a room with very deep and read-only folders is erased, and what its links lead to is kept", async () => {
  const [workspace, outside] = [folder(), folder()];
  const agent = await harness({ model: "fake:fake", workspace });
  const name = "d".repeat(200);
  const command = `touch ${outside}/kept; ln -s ${outside} link; mkdir -p shut/in; chmod 500 shut;
    for i in $(seq 30); do mkdir ${name} && cd ${name}; done; echo private > note.txt`;
  expect((await agent.workspace(ana).exec(command, { timeoutMs: 10_000 })).exitCode).toBe(0);
  await agent.eraseUser("ana");
  expect([join(workspace, "users", "ana"), join(outside, "kept")].map(existsSync)).toEqual([false, true]);
});

test("a child that is started while its parent is being deleted never runs", async () => {
  const removed = gate();
  function start({ store }) {
    const { commit, delete: remove } = store;
    store.commit = async (lease, change) => {
      const arrivals = await commit(lease, change);
      // As `delete()` does when it has read the parent's log just before this commit.
      if (change.send?.length) await remove(lease.key);
      return arrivals;
    };
    store.delete = (key) => remove(key).then(() => removed.open(key.sessionId));
  }
  const model = scriptedModel([call("agent_spawn", { agent_id: "general", task: "Go." })]);
  const agent = await harness({ model, memory: false, plugins: [{ name: "race", start }] });
  await agent.session(ana).submit("Go.");
  expect(await removed.opened).not.toBe(ana.sessionId);
  expect(model.requests.length).toBe(1);
});

test("a child that has just found its parent is listed as its child, so a deletion finds it", async () => {
  const listed = gate();
  function start({ store }) {
    const { get } = store;
    store.get = async (key) => {
      if (key.sessionId === ana.sessionId && model.requests.length) {
        listed.open(await store.list({ agent: key.agent, parent: key.sessionId, limit: 9 }));
      }
      return get(key);
    };
  }
  const model = scriptedModel([call("agent_spawn", { agent_id: "general", task: "Go." }), gate().opened]);
  const agent = await harness({ model, memory: false, plugins: [{ name: "race", start }] });
  await agent.session(ana).submit("Go.");
  expect(await listed.opened).toMatchObject([{ state: "idle" }]);
  await agent.session(ana).delete();
});
