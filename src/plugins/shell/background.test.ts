import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { harness } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { folder } from "../../../test/folder.ts";
import { callOf } from "../../../test/plugged.ts";
import { toolbox } from "../../../test/toolbox.ts";
import { backEnds } from "../../environments/back-ends.fixture.ts";
import { folderProvider } from "../../environments/remote/machines.fixture.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";
import { toolFilter } from "../tool-filter/index.ts";
import { shell } from "./index.ts";

const ana = { userId: "ana", sessionId: "s1" };
const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });

async function shellOf(settings, place = {}) {
  const box = await toolbox(shell(settings), { permissions: { mode: "bypass" }, ...place });
  const text = async (name, args, caller = ana) => (await box.use(name, args, caller)).text;
  const start = async (command, caller) => JSON.parse(await text("execute", { command, background: true }, caller)).id;
  /** Starts a command on the host that runs until it is killed. */
  async function sleeper(caller, first = "") {
    const id = await start(`${first}echo $$; exec sleep 300`, caller);
    const [pid] = await eventually(async () => /^\d+/.exec(await text("process_output", { id }, caller)).slice());
    return { id, isAlive: () => existsSync(`/proc/${pid}/fd/1`) };
  }
  return { ...box, text, start, sleeper };
}

describe.each(backEnds)("$name", ({ settings, sandboxed }) => {
  test("a background command runs from turn to turn, for its session alone", async () => {
    const { text, start, room } = await shellOf({}, settings());
    const note = sandboxed ? "/tmp/note" : join(folder(), "note");
    const id = await start(`until [ -s ${note} ]; do sleep 0.02; done; tee kept < ${note}; exit 3`);
    expect(await text("process_output", { id, wait: 0 })).toBe("[Still running, with no new output]");
    for (const other of [
      { ...ana, sessionId: "s2" },
      { ...ana, userId: "bo" },
    ]) {
      expect(await text("process_stop", { id }, other)).toMatch(/no background command/);
    }
    await text("execute", { command: `echo nightingale > ${note}` });
    expect(await text("process_output", { id, wait: 60 })).toBe("nightingale\n[Exit code 3]");
    expect(await text("process_output", { id })).toBe("[Exit code 3]");
    expect(await room.read("kept")).toBe("nightingale\n");
  });

  test.runIf(sandboxed)("a session has a /tmp and a network of its own", async () => {
    const { text, start } = await shellOf({}, settings());
    const serve = `$s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8123", Listen => 5); $| = 1; print "up"; print $c "pong" and close $c while $c = $s->accept`;
    const id = await start(`echo nightingale > /tmp/note; perl -MIO::Socket::INET -e '${serve}'`);
    await eventually(async () => expect(await text("process_output", { id })).toMatch(/^up/));
    const look = (caller) => text("execute", { command: "cat /tmp/note; cat < /dev/tcp/127.0.0.1/8123" }, caller);
    expect(await look(ana)).toBe("nightingale\npong");
    expect(await look({ ...ana, sessionId: "s2" })).not.toMatch(/nightingale|pong/);
    expect(await text("process_stop", { id })).toMatch(/\[Stopped\]$/);
    expect(await look(ana)).toMatch(/nightingale.*refused/s);
  });
});

test.each([
  ["its session", ({ agent }) => agent.session(ana).delete()],
  ["its user", ({ agent }) => agent.eraseUser("ana")],
  ["the agent", ({ agent }) => agent.close()],
])("a background command and a sandbox end with %s", async (_, end) => {
  const onHost = await shellOf({}, { project: folder() });
  const { isAlive } = await onHost.sleeper();
  expect(isAlive()).toBe(true);
  await end(onHost);
  expect(isAlive()).toBe(false);

  const { provider, log } = folderProvider();
  const remote = await shellOf({}, { sandbox: provider });
  await remote.start("sleep 300");
  await end(remote);
  expect([log.opened.length, log.closed]).toEqual([1, 1]);
});

onEachStore((newStore) => {
  test.each([
    ["user is erased", (agent) => agent.eraseUser("ana")],
    ["session is deleted", (agent) => agent.session(ana).delete()],
  ])("a background command whose %s on another node ends, and saves no file", async (_, end) => {
    const place = { filesystem: "store", store: await newStore() };
    const [here, there] = [await shellOf({}, place), await shellOf({}, place)];
    const { isAlive } = await here.sleeper(ana, "echo private > note; ");
    await end(there.agent);
    await eventually(() => expect(isAlive()).toBe(false));
    await here.agent.close();
    expect(await there.room.list()).toEqual([]);
  });
});

test("a subagent that may execute shares its parent's background commands", async () => {
  const helper = { id: "helper", description: "Helps.", tools: ["execute"] };
  let id;
  const model = scriptedModel(({ system, messages }) => {
    const { role, content } = messages.at(-1);
    if (role === "tool") return String(content);
    if (system.includes("subagent. Do")) return callOf("process_output", { id, wait: 60 });
    if (id) return callOf("agent_spawn", { agent_id: "helper", task: "Read it." });
    return callOf("execute", { command: "echo nightingale", background: true });
  });
  const options = { workspace: folder(), permissions: { mode: "bypass" }, subagents: { agents: [helper] } };
  const agent = await harness({ ...options, model, memory: false });
  id = JSON.parse((await agent.call("Start it.", ana)).text).id;
  expect((await agent.call("Ask the helper.", ana)).text).toContain("nightingale");
});

test("an idle session's commands end, but not while one of its turns runs", async () => {
  const { text, step } = await shellOf({ idleMs: 0 });
  const { events } = await step(
    [
      { name: "execute", args: { command: "echo $$ > pid; exec sleep 300", background: true } },
      {
        name: "execute",
        args: { command: "until [ -s pid ]; do sleep 0.02; done; sleep 0.1; kill -0 $(cat pid) && cat pid" },
      },
    ],
    ana,
  );
  const [started, pid] = events.filter(({ type }) => type === "tool_result_end").map(({ content }) => content);
  expect(pid).toMatch(/^\d+\n$/);
  await eventually(() => expect(existsSync(`/proc/${Number(pid)}/fd/1`)).toBe(false));
  expect(await text("process_output", JSON.parse(started))).toMatch(/no background command.*idle/);
});

test("background commands and the sessions that keep them are limited in number", async () => {
  const { text, sleeper } = await shellOf({ maxBackground: 1, maxSandboxes: 2 });
  const first = await sleeper();
  expect(await text("execute", { command: "true", background: true })).toContain(`process_stop: ${first.id}`);
  const others = [await sleeper({ ...ana, sessionId: "s2" }), await sleeper({ ...ana, sessionId: "s3" })];
  await eventually(() => expect([first, ...others].map(({ isAlive }) => isAlive())).toEqual([false, true, true]));
});

test("a background command asks like any other, keeps its time-out, and says what output it lost", async () => {
  expect((await (await toolbox(shell())).use("execute", { command: "true", background: true })).outcome).toBe("asks");
  const { text, start } = await shellOf({}, { permissions: { mode: "bypass", deny: ["execute(rm *)"] } });
  const timed = JSON.parse(await text("execute", { command: "sleep 300", background: true, timeout: 0.05 }));
  expect(await text("process_output", { ...timed, wait: 60 })).toMatch(/\[Timed out after 0.05 s, and was killed\]$/);
  const id = await start("yes | head -c 3000000; echo END");
  expect(await text("process_output", { id, wait: 60 })).toMatch(
    /END\n\[2010004 characters .* not saved.*\n\[Exit code 0\]$/,
  );
});

test.each([
  [{ allow: ["execute"] }, ["execute", "process_output", "process_stop"]],
  [{ deny: ["execute"] }, []],
])("with %o, the process tools go where execute does", async (file, names) => {
  const workspace = folder({ "tools.json": JSON.stringify(file) });
  const { agent, model } = await toolbox([toolFilter(), shell()], { workspace });
  await agent.call("Hello.");
  expect(model.requests[0].tools.map(({ name }) => name)).toEqual(names);
});
