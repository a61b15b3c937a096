import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ana, call, gate, harness, keptLog, never, sqliteFile, tool, workflow } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { folder } from "../../../test/folder.ts";
import { createClient } from "../../client/index.ts";
import { createHarnessAgent } from "../../harness.ts";
import { agentOf, serveAgents } from "../../server/serve.fixture.ts";
import { openStore } from "../../stores/open.ts";
import { record } from "../../testing/replay/record.fixture.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";

const AREA = { agent: "agent", userId: "ana", area: "belay:checkpoints" };
const sh = (cwd, command) => execFileSync("sh", ["-c", command], { cwd, encoding: "utf8" });
const read = (...path) => (fs.existsSync(join(...path)) ? fs.readFileSync(join(...path), "utf8") : undefined);
/** Every path with its kind, mode, link and content. */
const listing = (root) => sh(root, "find . -printf '%p %y %m %l\\n' | sort; find . -type f -exec sha1sum {} + | sort");

async function coder(options = {}) {
  const replies = [];
  const model = scriptedModel(() => replies.shift() ?? "Done.");
  const logger = keptLog();
  const defaults = { model, logger, memory: false, checkpoints: true, permissions: { mode: "bypass" } };
  const agent = await harness({ ...defaults, ...options });
  const session = agent.session(ana);
  async function turn(...script) {
    replies.push(...script);
    return session.wait((await session.submit("Go on.")).turnId);
  }
  const run = (command) => turn(call("execute", { command }));
  const undo = ({ turnId }, more = {}) => session.rewind({ beforeTurn: turnId, files: true, ...more });
  return { agent, session, model, logger, turn, run, undo };
}

test("modes, links, folders, odd names and line ends all come back", async () => {
  const names = ["报价 单.txt", "-rf", "a\nb", "back\\slash", "...", "*"];
  const project = folder({
    ...Object.fromEntries(names.map((name) => [name, name])),
    "crlf.txt": "one\r\ntwo\r\n",
    "photo.bin": new Uint8Array([0, 255, 1]),
    "run.sh": "true",
    "was-file": "f",
    "was-folder/inner.txt": "i",
    "src/deep/a.ts": "a",
    empty: "",
  });
  sh(project, "chmod 700 run.sh; ln -s crlf.txt link; ln -s /nowhere dangling; mkdir -m 750 vacant");
  const before = listing(project);
  const { run, undo, session } = await coder({ project });
  const first = await run(
    `rm -- 报* -rf a?b back* ... '*' dangling empty; rmdir vacant; chmod 644 run.sh; ln -sfn run.sh link
    printf 'one\\n2\\n' > crlf.txt; echo x >> photo.bin; mv src lib; mkdir -p new/none
    rm was-file; mkdir was-file; echo x > was-file/x; rm -r was-folder; ln -s lib was-folder`,
  );
  expect(await session.changes()).toEqual(
    expect.arrayContaining([
      { path: "crlf.txt", status: "modified", before: "one\r\ntwo\r\n", after: "one\n2\n" },
      { path: "photo.bin", status: "modified" },
      { path: "lib/deep/a.ts", status: "added", before: "", after: "a" },
      { path: "a\nb", status: "deleted", before: "a\nb", after: "" },
    ]),
  );
  const changed = listing(project);
  expect([(await undo(first, { dryRun: true })).conflicts, listing(project)]).toEqual([[], changed]);
  expect([(await undo(first)).conflicts, listing(project), await session.changes()]).toEqual([[], before, []]);
});

test("changes are seen in files and folders that are old enough not to be read again", async () => {
  const project = folder({ "src/same-size": "0", "src/gone": "0", "lib/kept": "0" });
  const before = listing(project);
  const clock = vi
    .spyOn(Date, "now")
    .mockImplementation(() => Math.round(performance.timeOrigin + performance.now()) + 3000);
  onTestFinished(() => clock.mockRestore());
  const { run, undo, session } = await coder({ project });
  const first = await run("true");
  await run("touch -r src/same-size time; printf 1 > src/same-size; touch -r time src/same-size; rm time src/gone");
  await run("chmod 600 lib/kept; mkdir lib/new");
  expect((await session.changes()).map(({ path }) => path)).toEqual(["lib/kept", "src/gone", "src/same-size"]);
  await undo(first);
  expect(listing(project)).toBe(before);
});

test("changes are seen in both halves of a project that two threads look at", async () => {
  const project = folder({ ".gitignore": "*.o" });
  sh(project, "for d in a b c d; do mkdir $d; (cd $d; echo 0 | tee one two; seq -f %g.o 1300 | xargs touch); done");
  const clock = vi
    .spyOn(Date, "now")
    .mockImplementation(() => Math.round(performance.timeOrigin + performance.now()) + 3000);
  onTestFinished(() => clock.mockRestore());
  const { run, session } = await coder({ project });
  await run("echo 1 | tee a/one d/two");
  await run("chmod 600 d/one; rm c/one");
  expect((await session.changes()).map(({ path }) => path)).toEqual(["a/one", "c/one", "d/one", "d/two"]);
});

test("someone else's edit is left: after a turn, between turns, and in the middle of one", async () => {
  const project = folder({ after: "0", between: "0", during: "0", plain: "0" });
  const { run, turn, undo } = await coder({ project, tools: [tool("look", edit("during"), { effect: "read" })] });
  function edit(name) {
    return () => fs.writeFileSync(join(project, name), "mine");
  }
  const first = await turn(call("execute", { command: "echo 1 | tee after between plain; mkdir new" }), call("look"));
  edit("between")();
  const second = await run("echo 2 | tee -a after between plain");
  edit("after")();
  edit("new/mine")();
  expect((await undo(second)).conflicts).toEqual(["after"]);
  expect((await undo(first)).conflicts).toEqual(["after", "between"]);
  const texts = ["after", "between", "during", "new/mine", "plain"].map((name) => read(project, name));
  expect(texts).toEqual(["mine", "mine", "mine", "mine", "0"]);
});

test("nothing is restored through a link that has taken a folder's place", async () => {
  const [project, outside] = [folder({ "src/a.ts": "a", "src/deep/b.ts": "b" }), folder()];
  const { run, undo } = await coder({ project });
  const first = await run("rm -r src/*");
  sh(project, `rmdir src; ln -s ${outside} src`);
  expect([(await undo(first)).conflicts, fs.readdirSync(outside)]).toEqual([["src/a.ts", "src/deep/b.ts"], []]);
});

test("ignored files are left unless a file tool wrote them, and no only copy is deleted", async () => {
  const project = folder({
    ".gitignore": "\ufeff.env\r\n*.key\r\ndist/\r\n",
    "web/.gitignore": "!public.key\n",
    ".env": "secret",
    "a.key": "a",
    "b.key": "b",
    "web/public.key": "public",
    "dist/app.js": "old",
    large: new Uint8Array(11 * 2 ** 20),
  });
  const { run, turn, undo } = await coder({ project });
  const first = await turn(call("write_file", { path: ".env", content: "lost" }));
  await run("echo new | tee dist/app.js web/public.key; mv b.key b.txt; mv large huge");
  await run("rm .gitignore");
  expect((await undo(first)).conflicts).toEqual(["b.txt", "huge", "large"]);
  const texts = [".env", "a.key", "b.txt", "web/public.key", "dist/app.js"].map((path) => read(project, path));
  expect(texts).toEqual(["secret", "a", "b", "public", "new\n"]);
});

test("a nested repository's files are restored, and no git folder, store or workspace is touched", async () => {
  const project = folder({ "vendor/lib/a.c": "a", "vendor/lib/.git/HEAD": "1", ".git/HEAD": "1" });
  const places = { project, store: join(project, "belay.db"), workspace: join(project, "desk") };
  const { run, undo, session } = await coder(places);
  const first = await run("echo 2 | tee vendor/lib/a.c vendor/lib/.git/HEAD .git/HEAD desk/note");
  expect((await session.changes()).map(({ path }) => path)).toEqual(["vendor/lib/a.c"]);
  await undo(first);
  const texts = ["vendor/lib/a.c", "vendor/lib/.git/HEAD", ".git/HEAD"].map((path) => read(project, path));
  expect(texts).toEqual(["a", "2\n", "2\n"]);
});

test("an edit that was undone is not a write that stands, so it can be made again unasked", async () => {
  const project = folder({ "a.txt": "one" });
  const { turn, undo } = await coder({ project, tools: [tool("book", () => "booked")] });
  const edit = call("edit_file", { path: "./a.txt", old_string: "one", new_string: "two" });
  expect(await undo(await turn(edit, call("book")))).toEqual({ writes: [{ tool: "book", args: {} }], conflicts: [] });
  expect([(await turn(edit)).status, read(project, "a.txt")]).toEqual(["completed", "two"]);
});

test("a child's changes are undone, and those of a turn that was rewound without its files", async () => {
  const project = folder({ "a.txt": "0\n" });
  const { turn, run, undo, session } = await coder({
    project,
    tools: [workflow("ask", (_, flow) => flow.agent("Go."))],
  });
  const first = await turn(call("ask"), call("execute", { command: "echo 1 >> a.txt" }));
  await session.rewind({ beforeTurn: (await run("echo 2 >> a.txt")).turnId });
  const third = await run("echo 3 >> a.txt");
  expect(await session.changes({ sinceTurn: third.turnId })).toMatchObject([{ before: "0\n1\n2\n" }]);
  expect([(await undo(first)).conflicts, read(project, "a.txt")]).toEqual([[], "0\n"]);
});

test("a background command's child is stopped before its files are restored", async () => {
  const project = folder();
  const writing = (_, { signal }) => {
    const timer = setInterval(() => fs.appendFileSync(join(project, "log"), "."), 1);
    return new Promise((resolve) => signal.addEventListener("abort", () => resolve(clearInterval(timer))));
  };
  const { turn, undo } = await coder({ project, tools: [tool("watch", writing, { background: true })] });
  const first = await turn(call("watch"));
  await expect.poll(() => read(project, "log"), { timeout: 10_000 }).toBeDefined();
  expect([(await undo(first)).conflicts, fs.readdirSync(project)]).toEqual([[], []]);
});

test("what a background command writes while the turn waits for it is undone, and the undo stops it", async () => {
  const [project, outside] = [folder(), folder()];
  const { turn, undo, session } = await coder({ project });
  const start = (command) => turn(call("execute", { command, background: true }));
  const sleeper = (name) => start(`echo $$ > ${outside}/${name}; exec sleep 300`);
  const isAlive = (name) => fs.existsSync(`/proc/${read(outside, name)?.trim()}/fd/1`);
  await sleeper("earlier");
  const second = await sleeper("undone");
  await start(`until [ -e ${outside}/go ]; do sleep 0.02; done; echo built > out.txt`);
  const { id } = JSON.parse((await session.transcript()).findLast(({ role }) => role === "tool").content);
  const waiting = turn(call("process_output", { id, wait: 60 }));
  for await (const { type, name } of session.events())
    if (type === "tool_result_start" && name === "process_output") break;
  fs.writeFileSync(join(outside, "go"), "");
  await waiting;
  expect([read(project, "out.txt"), isAlive("undone")]).toEqual(["built\n", true]);
  expect([(await undo(second)).conflicts, fs.readdirSync(project)]).toEqual([[], []]);
  expect([isAlive("earlier"), isAlive("undone")]).toEqual([true, false]);
});

test("a command that fails is a write, also in a script, and a file that it moved and changed goes back", async () => {
  const project = folder({ a: "a" });
  const { turn, undo } = await coder({
    project,
    codeMode: true,
    permissions: { mode: "bypass", deny: ["Bash(rm:*)"] },
  });
  const commands = ["mv a b; echo b >> b; exit 1", "touch c; exit 2"];
  const code = `await tools.execute({ command: "${commands[1]}" });`;
  const first = await turn(
    call("execute", { command: commands[0] }),
    call("execute", { command: "rm b" }),
    call("run_code", { code }),
  );
  expect(fs.readdirSync(project)).toEqual(["b", "c"]);
  expect(await undo(first)).toEqual({
    writes: commands.map((command) => ({ tool: "execute", args: { command } })),
    conflicts: [],
  });
  expect(fs.readdirSync(project)).toEqual(["a"]);
});

test("a patch is undone, with the ignored file that it names, and can be made again unasked", async () => {
  const project = folder({ ".gitignore": ".env\n", ".env": "A=1\n", "old.txt": "old\n", "run.sh": "true\n" });
  sh(project, "chmod 750 run.sh");
  const before = listing(project);
  const { turn, undo } = await coder({ project });
  const lines = ["Begin Patch", "update file: .env\n-A=1\n+A=2", "Delete File: old.txt", "Update File: run.sh"];
  const patch = [...lines, "Move to: bin/run.sh", "End Patch"].map((line) => `*** ${line}`).join("\n");
  expect(await undo(await turn(call("apply_patch", { patch })))).toEqual({ writes: [], conflicts: [] });
  expect(listing(project)).toBe(before);
  expect([(await turn(call("apply_patch", { patch }))).status, read(project, ".env")]).toEqual(["completed", "A=2\n"]);
});

test("the shared files that a background command is shown are not the turn's changes", async () => {
  const workspace = folder({ "AGENTS.md": "Be brief.", "skills/lint/check.sh": "true" });
  const { turn, session } = await coder({ workspace });
  await turn(call("execute", { command: "cat AGENTS.md skills/lint/check.sh; sleep 60", background: true }));
  expect(read(workspace, "users/ana/AGENTS.md")).toBe("Be brief.");
  expect(await session.changes()).toEqual([]);
});

test("the route lists a user's own changes, and restores them", async () => {
  const script = [call("write_file", { path: "a.txt", content: "a" }), "Done."];
  const { agent } = await agentOf(
    script,
    { store: "memory", workspace: folder(), checkpoints: true },
    createHarnessAgent,
  );
  const { url } = await serveAgents([agent]);
  const [mine, other] = ["ana", "bo"].map((who) =>
    createClient({ url, token: `${who}-key` })
      .agent("support")
      .session("s1"),
  );
  const { turnId } = await mine.wait((await mine.submit("Go.")).turnId);
  expect(await mine.changes({ sinceTurn: turnId })).toEqual([
    { path: "a.txt", status: "added", before: "", after: "a" },
  ]);
  expect(await other.changes()).toEqual([]);
  await expect(mine.changes({ sinceTurn: "turn_unknown" })).rejects.toMatchObject({ code: "not_found" });
  await mine.rewind({ beforeTurn: turnId, files: true });
  expect(await agent.workspace(ana).stat("a.txt")).toBeUndefined();
});

test("a restore is not taken for the work of an earlier turn's child that is still in a call", async () => {
  const [project, started] = [folder({ a: "0" }), gate()];
  const wait = tool("wait", () => [started.open(), never][1], { background: true });
  const { turn, run, undo, session } = await coder({ project, tools: [wait] });
  await turn(call("wait"));
  await started.opened;
  await undo(await run("echo 1 > a"));
  expect([read(project, "a"), await session.changes()]).toEqual(["0", []]);
});

onEachStore((newStore) => {
  test("a stored room gets its links, modes and empty folders back, and no file of a stopped command", async () => {
    const [options, outside] = [{ store: await newStore(), filesystem: "store", workspace: folder() }, folder()];
    const { run, turn, undo } = await coder(options);
    const look = async (name) => {
      await run(`find . -mindepth 1 -printf '%p %y %m %l\\n' | sort > ${outside}/${name}`);
      return read(outside, name);
    };
    await run(
      "mkdir vacant filled full; touch a b gone plain full/f; chmod +x gone a; ln -s a l1; ln -s a l2; ln -s a l3",
    );
    const before = await look("before");
    const first = await run(
      "rm -r vacant gone l1 l3 b full/f; touch filled/f l3; chmod -x a; chmod +x plain; ln -sf gone l2; ln -s a b; mkdir new",
    );
    await turn(call("execute", { command: `touch late ${outside}/started; sleep 300`, background: true }));
    await expect.poll(() => read(outside, "started"), { timeout: 30_000 }).toBeDefined();
    expect([(await undo(first)).conflicts, await look("after")]).toEqual([[], before]);
    expect(before).toContain("./l1 l 777 a");
  });

  test.each(["local", "store"])("another node restores a %s room, and deleting leaves nothing", async (filesystem) => {
    const store = await newStore();
    const options = { store, filesystem, workspace: folder({ "AGENTS.md": "Be brief." }) };
    const { agent, run, turn, session } = await coder(options);
    const room = agent.workspace(ana);
    await room.write("data/in.csv", "1,2");
    await turn(call("write_file", { path: "kept.txt", content: "kept" }));
    const second = await run("cat AGENTS.md > out.txt; rm -r data; echo x > kept.txt; echo x > MEMORY.md");
    await room.write("out.txt", "mine");
    const far = await coder({ ...options, worker: false });
    expect((await far.undo(second)).conflicts).toEqual(["out.txt"]);
    const texts = await Promise.all(["data/in.csv", "kept.txt", "MEMORY.md"].map((path) => room.read(path)));
    expect(texts).toEqual(["1,2", "kept", "x\n"]);

    const opened = typeof store === "string" ? await openStore(store, { logger: keptLog() }) : store;
    expect((await opened.files.list(AREA, "")).length).toBeGreaterThan(2);
    await (filesystem === "local" ? session.delete() : agent.eraseUser("ana"));
    expect(await opened.files.list(AREA, "")).toEqual([]);
    if (opened !== store) await opened.close();
  });
});

test("old turns and idle sessions are pruned, and a turn with no checkpoint refuses and changes nothing", async () => {
  const [project, store] = [folder({ "a.txt": "0" }), await openStore("memory", { logger: keptLog() })];
  const { agent, session, run, undo } = await coder({ project, store, checkpoints: { turns: 2 } });
  const turns = [];
  const stored = [];
  for (let count = 1; count <= 55; count++) {
    turns.push(await run(`printf ${count} > a.txt`));
    stored.push((await store.files.list(AREA, "")).length);
  }
  expect(stored.at(-1)).toBeLessThan(stored[10]);
  await expect(undo(turns.at(-3))).rejects.toThrow("has no checkpoint");
  const copy = await session.fork({ sessionId: "copy" });
  await expect(copy.rewind({ beforeTurn: turns.at(-1).turnId, files: true })).rejects.toThrow("is a copy");
  const elsewhere = await coder({ project: folder(), store, worker: false });
  await expect(elsewhere.undo(turns.at(-1))).rejects.toThrow("another folder");
  expect([read(project, "a.txt"), (await session.snapshot()).turns.length]).toEqual(["55", 55]);
  await undo(turns.at(-2));
  expect(read(project, "a.txt")).toBe("53");

  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 8 * 86_400_000);
  await agent.maintain().finally(() => clock.mockRestore());
  expect(await store.files.list(AREA, "")).toEqual([]);
});

test("a project that is too large says so once, and works", async () => {
  const project = folder({ a: "", b: "", c: "" });
  const { run, undo, logger, session } = await coder({ project, checkpoints: { maxFiles: 2 } });
  const first = await run("echo 1 > a");
  await run("echo 2 > a");
  expect(logger.lines).toEqual([expect.stringContaining("too large: there are more than 2 files")]);
  await expect(undo(first)).rejects.toMatchObject({
    code: "invalid_input",
    message: expect.stringContaining("checkpoints.maxFiles"),
  });
  await session.rewind({ beforeTurn: first.turnId });
  expect(read(project, "a")).toBe("2\n");
});

test("a call that was in flight when its process ended is undone, but not what changed long after", async () => {
  const [project, store, started] = [folder({ a: "0", b: "0" }), sqliteFile(), gate()];
  const hang = tool("hang", () => [sh(project, "echo 1 > a"), started.open(), never][2]);
  const dying = await coder({ project, store, tools: [hang] });
  dying.turn(call("hang")).catch(() => {});
  await started.opened;
  const turn = await dying.session.status();
  await dying.agent.close({ drainMs: 0 });
  // As if a minute had passed. `a` is deleted, since putting a deleted file back is safe at any time.
  const opened = await openStore(store, { logger: keptLog() });
  const [{ path }] = await opened.files.list(AREA, "heads/");
  const head = JSON.parse(Buffer.from((await opened.files.get(AREA, path)).data).toString());
  head.running[0].seenAt -= 60_000;
  await opened.files.put(AREA, path, Buffer.from(JSON.stringify(head)));
  await opened.close();
  sh(project, "rm a; echo mine > b");

  const { session, undo } = await coder({ project, store, tools: [hang] });
  await session.wait(turn.turnId);
  expect([(await undo(turn)).conflicts, read(project, "a"), read(project, "b")]).toEqual([["b"], "0", "mine\n"]);
});

test("a session with checkpoints replays", async () => {
  const options = { checkpoints: true, memory: false };
  const script = [call("write_file", { path: "a.txt", content: "a" }), "One.", "Two."];
  const { again } = await record(script, options, async (_, session) => {
    const { turnId } = await session.wait((await session.submit("First.")).turnId);
    await session.rewind({ beforeTurn: turnId, files: true });
    await session.wait((await session.submit("Second.")).turnId);
  });
  expect(await again()).toMatchObject({ difference: undefined, requests: 3 });
});
