import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { folder } from "../../test/folder.ts";
import { createMemoryStore } from "../stores/memory/index.ts";
import { ana, bo, patiently, started } from "./back-ends.fixture.ts";
import { folderName, idOfFolder } from "./folder-names.ts";
import { copyRoomsToStore, workspaceChecks } from "./index.ts";

const forbidden = { code: "forbidden" };
const names = async (files) => (await files.list("", { recursive: true })).map(({ path }) => path);

test("no two ids meet in one folder, on any disk", () => {
  const id = fc.string({
    unit: fc.constantFrom(..."aA_5fu-./\\ \0é航", "\ud800", "\udc00"),
    minLength: 1,
    maxLength: 256,
    size: "max",
  });
  fc.assert(
    fc.property(id, fc.nat(), (long, cut) => {
      const short = long.slice(0, 1 + (cut % 40));
      expect(folderName(long)).toMatch(/^[a-z0-9_-]{1,255}$/);
      expect(idOfFolder(folderName(short))).toBe(short);
      expect(folderName(`${long}\ud800`)).not.toBe(folderName(`${long}\udc00`));
    }),
    { seed: 5 },
  );
  expect(["ana-7", "Ana", "..", "_"].map(folderName)).toEqual(["ana-7", "_41na", "_2e_2e", "_5f"]);
});

describe.each(["local", "store"])("on the %s filesystem", (filesystem) => {
  const callers = [
    { ...ana, sessionId: "s1" },
    { ...ana, sessionId: "s2" },
    { ...bo, sessionId: "s1" },
    { sessionId: "s1" },
    { sessionId: "s2" },
  ];

  test.each([
    ["user", ["01", "01", "2", "34", "34"]],
    ["session", ["0", "1", "2", "3", "4"]],
    ["agent", Array(5).fill("01234")],
  ])("isolation by %s", async (isolation, expected) => {
    const { room } = await started({ filesystem, isolation });
    for (const [index, caller] of callers.entries()) await room(caller).write(`${index}`, "x");
    const seen = await Promise.all(callers.map(async (caller) => (await names(room(room(caller).owner))).join("")));
    expect(seen).toEqual(expected);
    expect(new Set(callers.map((caller) => room(caller).id)).size).toBe(new Set(expected).size);
  });

  test("odd ids have rooms of their own", async () => {
    const { room } = await started({ filesystem });
    const ids = ["ana", "Ana", "../users/ana", ".", "_", "航".repeat(256), "a".repeat(256), "an\0", "ana "];
    for (const userId of ids) await room({ userId }).write("id", userId, { ifVersion: null });
    expect(await Promise.all(ids.map((userId) => room({ userId }).read("id")))).toEqual(ids);
    expect(await names(room())).toEqual([]);
  });

  test("a deleted session takes its room along only if the room was its own", async () => {
    for (const [isolation, left] of [
      ["session", []],
      ["user", ["a"]],
    ]) {
      const { room, plugin } = await started({ filesystem, isolation });
      for (const caller of [callers[0], callers[2]]) await room(caller).write("a", "x");
      await plugin.eraseSession(callers[0]);
      expect([await names(room(callers[0])), await names(room(callers[2]))]).toEqual([left, ["a"]]);
    }
  });
});

test("a room is made by its first write, and erased with its user", async () => {
  const { room, root, plugin } = await started();
  await Promise.all([room(ana).list(), room(ana).stat("a"), room(ana).remove("a"), room(ana).glob("*", { limit: 1 })]);
  expect(readdirSync(root)).toEqual([]);
  await Promise.all([room(ana).write("a", "x"), room(bo).write("a", "x")]);
  await plugin.eraseUser("ana");
  expect(readdirSync(join(root, "users"))).toEqual(["bo"]);
});

test("no link leads out of a room", async () => {
  const elsewhere = folder({ secret: "classified" });
  const workspace = folder({
    "users/bo/secret": "classified",
    "users/ana/own": "mine",
    "MEMORY.md": "classified",
    "knowledge/a": "",
  });
  const links = {
    out: elsewhere,
    next: "../bo",
    dangling: join(elsewhere, "new"),
    file: "../bo/secret",
    loop: "loop",
    alias: "own",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(workspace, "users/ana", name));
  symlinkSync("../MEMORY.md", join(workspace, "knowledge/memory"));
  symlinkSync("../users", join(workspace, "knowledge/rooms"));
  const files = (await started({ workspace })).room(ana);

  for (const path of ["out/secret", "next/secret", "file", "knowledge/memory", "knowledge/rooms/bo/secret"]) {
    await expect(files.read(path), path).rejects.toMatchObject(forbidden);
    await expect(files.grep({ pattern: "class", path, limit: 9 }), path).rejects.toMatchObject(forbidden);
  }
  for (const path of ["out/new", "out/deep/new", "dangling", "file", "loop"]) {
    await expect(files.write(path, "x"), path).rejects.toMatchObject(forbidden);
    await expect(files.append(path, "x"), path).rejects.toMatchObject(forbidden);
  }
  await expect(files.remove("out/secret")).rejects.toMatchObject(forbidden);
  expect(await files.grep({ pattern: "class", glob: "**", limit: 9 })).toEqual([]);
  expect(await names(files)).toEqual(["alias", "knowledge", "knowledge/a", "own"]);
  await files.remove("out");
  await files.write("alias", "through");
  expect([readdirSync(elsewhere), await files.read("own")]).toEqual([["secret"], "through"]);
});

test("the room of no user, and a project, show neither rooms nor the store", async () => {
  const project = folder({
    "ws/users/bo/a": "classified",
    "ws/data/b.db": "classified",
    "ws/data/b.db-wal": "classified",
    "ws/data/b.db-holder-1f": "",
    ".belay/x": "classified",
  });
  const workspace = join(project, "ws");
  const own = (await started({ workspace, project }, { file: join(workspace, "data/b.db") })).room();
  expect([await names(own), await names(own.project)]).toEqual([["data"], []]);
  for (const path of ["users/bo/a", "USERS/bo/a", "data/b.db", "data/b.db-wal", "data/b.db-holder-1f"]) {
    await expect(own.read(path)).rejects.toMatchObject(forbidden);
    await expect(own.project.write(`ws/${path}`, "x")).rejects.toMatchObject(forbidden);
  }
  await expect(own.remove("data")).rejects.toMatchObject(forbidden);
  for (const files of [own, own.project]) {
    expect([
      await files.grep({ pattern: "class", glob: "**", limit: 9 }),
      await files.glob("**", { limit: 9 }),
    ]).toEqual([[], []]);
  }
});

test("a write keeps the file's mode, and notices an editor however soon it comes", async () => {
  const { room, root } = await started();
  const path = join(root, "a");
  for (let round = 0; round < 10; round++) {
    writeFileSync(path, "1");
    const { version } = await room().stat("a");
    writeFileSync(path, "2");
    await expect(room().write("a", "3", { ifVersion: version })).rejects.toMatchObject({ code: "conflict" });
  }
  chmodSync(path, 0o750);
  await room().write("a", "4");
  expect([statSync(path).mode & 0o777, readdirSync(root)]).toEqual([0o750, ["a"]]);
});

test("a lock left by a killed process is broken", async () => {
  const { room, root } = await started({ workspace: folder({ ".belay-tmp-lock": "" }) });
  utimesSync(join(root, ".belay-tmp-lock"), 1, 1);
  await room().write("a", "x");
  expect(readdirSync(root)).toEqual(["a"]);
});

test("a host command that changes a shared file changes its own room's copy", async () => {
  const { sh, room, root } = await started({ workspace: folder({ "skills/a/x": "x", "skills/a/y": "y" }) });
  await sh("cp -a skills/a skills/b; echo more >> skills/a/x");
  expect(await names(room(ana).own)).toEqual([
    "skills",
    "skills/a",
    "skills/a/x",
    "skills/b",
    "skills/b/x",
    "skills/b/y",
  ]);
  expect(readFileSync(join(root, "skills/a/x"), "utf8")).toBe("x");
});

test("on the store, neither a command's change nor another's made meanwhile is lost", async () => {
  const { room } = await started({ filesystem: "store" });
  const files = room(ana);
  const gate = join(folder(), "open");
  await Promise.all([files.write("a", "old"), files.write("b", "old")]);
  const onOutput = () =>
    Promise.all([files.write("a", "theirs"), files.write("b", "theirs")]).then(() => writeFileSync(gate, ""));
  const command = `echo ours > a; rm b; truncate -s 1G big; echo ready; until [ -e ${gate} ]; do sleep 0.02; done`;
  const { output } = await files.exec(command, { ...patiently, onOutput });
  const [aside] = /a\.conflict-\w+/.exec(output);
  expect(await Promise.all(["a", "b", aside].map((path) => files.read(path)))).toEqual(["theirs", "theirs", "ours\n"]);
  expect(output).toMatch(/"big" was not kept/);
  expect((await files.exec("cat a b; ls big", patiently)).output).toMatch(/^theirstheirsls: /);
});

test("local rooms are copied to a store whole, and again without undoing later work", async () => {
  const workspace = folder({
    "AGENTS.md": "shared",
    "MEMORY.md": "nobody",
    "old.db": "db",
    "users/Stray/a": "",
    "users/ana/big": "",
  });
  truncateSync(join(workspace, "users/ana/big"), 2 ** 30);
  const local = await started({ workspace, isolation: "session" });
  const long = "航".repeat(99);
  const callers = [ana, { userId: "Ana@x", sessionId: "S 1" }, { sessionId: "s2" }, { userId: long }];
  for (const caller of callers) await local.room(caller).write("notes/a", JSON.stringify(caller));
  await local.sh("ln -s notes/a link");
  const store = createMemoryStore();
  await store.deliver({ key: { agent: "agent", userId: long, sessionId: "s" }, items: [], wakeInMs: 0 });
  const copy = () =>
    copyRoomsToStore({ workspace, agent: "agent", store, isolation: "session", from: join(workspace, "old.db") });

  expect(await copy()).toMatchObject({
    rooms: 5,
    files: 5,
    skipped: [{ path: "users/Stray" }, { path: "users/ana/big" }],
  });
  const { room, sh } = await started({ filesystem: "store", isolation: "session" }, store);
  for (const caller of callers) expect(await room(caller).read("notes/a")).toBe(JSON.stringify(caller));
  expect(await names(room())).toEqual(["MEMORY.md"]);
  await room(ana).write("notes/a", "newer");
  expect([(await copy()).files, await sh("cat link")]).toEqual([0, "newer"]);
  expect(existsSync(join(workspace, "users/ana/notes/a"))).toBe(true);
});

test("copying rooms again brings what changed on disk, and undoes nothing done in the store", async () => {
  const workspace = folder(
    Object.fromEntries(["both", "deleted", "restored"].map((name) => [`users/ana/${name}`, "1"])),
  );
  const { room, store } = await started({ filesystem: "store" });
  const copy = () => copyRoomsToStore({ workspace, agent: "agent", store });
  await copy();
  await room(ana).write("both", "store");
  await room(ana).remove("deleted");
  for (const name of ["both", "restored"]) writeFileSync(join(workspace, "users/ana", name), "disk");
  utimesSync(join(workspace, "users/ana/restored"), 1, 1);
  expect(await copy()).toMatchObject({ files: 1, skipped: [{ path: "users/ana/both" }] });
  expect(await names(room(ana))).toEqual(["both", "restored"]);
  expect([await room(ana).read("both"), await room(ana).read("restored")]).toEqual(["store", "disk"]);
  await store.erase("agent", "ana");
  expect([(await copy()).files, await names(room(ana))]).toEqual([0, []]);
});

test("wrong settings name the fix", async () => {
  const problems = (value) =>
    workspaceChecks
      .sandbox(value, [])
      .map(({ path, message }) => `${path} ${message}`)
      .join();
  expect([false, "bubblewrap", { kind: "container", image: "node:22", network: true }].map(problems)).toEqual([
    "",
    "",
    "",
  ]);
  expect(problems(true)).toMatch(/"bubblewrap"/);
  expect(problems({ kind: "bubblewrap", netwrok: true })).toMatch(/did you mean network/);
  expect(problems({ kind: "container", image: "--privileged" })).toMatch(/image's name/);
  await expect(started({ project: join(folder(), "missing") })).rejects.toThrow(/project must name a folder/);
  await expect(started({ workspace: join(folder({ a: "" }), "a") })).rejects.toThrow(/workspace must name a folder/);
});
