import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { folder } from "../../../test/folder.ts";
import { toolbox } from "../../../test/toolbox.ts";
import { files } from "./index.ts";
import { applyEdit } from "./replace.ts";

const edited = async (bytes, old_string, new_string) =>
  Buffer.from((await applyEdit(Buffer.from(bytes), { old_string, new_string })).bytes);

describe("old_string that only looks like the file's text", () => {
  test.each([
    ["a no-break space", "Free: 7\u00a0days here.\n", "7 days", "9 days", "Free: 9\u00a0days here.\n"],
    ["curly quotes", "Say “don’t” twice", `"don't" twice`, `"don't" once`, "Say “don’t” once"],
    ["a decomposed accent", "e\u0301 cafe\u0301 open!", "café open", "café shut", "e\u0301 cafe\u0301 shut!"],
    [
      "tabs",
      "if (a) {\n\trun();\n}\n",
      "    run();",
      "    if (b)\n        run();",
      "if (a) {\n\tif (b)\n\t\trun();\n}\n",
    ],
    [
      "indentation that is narrower",
      "f:\n    a\n    b\n",
      "f:\n  a",
      "f:\n  if x:\n    a",
      "f:\n    if x:\n        a\n    b\n",
    ],
    [
      "a block moved left",
      "class A:\n    def f():\n        x\n",
      "def f():\n    x\n",
      "def g():\n    y\nz = 1\n",
      "class A:\n    def g():\n        y\n    z = 1\n",
    ],
    ["a start and an end inside lines", "x = f(\n\ta, b);\n", "f(\n  a", "g(\n  c", "x = g(\n\tc, b);\n"],
    ["trailing spaces and CRLF", "a  \r\nb\r\nc\r\n", "a\nb", "a\nB\nB", "a  \r\nB\r\nB\r\nc\r\n"],
  ])("matches across %s, and keeps the file's manner", async (_, text, old, added, expected) => {
    expect((await edited(text, old, added)).toString()).toBe(expected);
  });

  test("matches in GBK", async () => {
    const gbk = (day) => iconv.encode(`他说：“船期是${day}。”\r\n`, "gbk");
    expect(await edited(gbk("周一"), '"船期是周一。"', '"船期是周二。"')).toEqual(gbk("周二"));
  });

  test.each([
    ["7\u00a0days or 7\u202fdays", "7 days", "9 days", /several places/],
    ["if a:\n    b\nc\n", "if a:\n  b\n  c", "d", /nested differently/],
    ["\tfoo\n", "  foo", "\tfoo", /already has new_string/],
    ["xfoo\n", " foo", "bar", /not in the file/],
  ])("in %j, %j is refused", async (text, old, added, message) => {
    await expect(edited(text, old, added)).rejects.toThrow(message);
  });

  test("a miss shows the real lines, unless the model may not read the file", async () => {
    const text = `${"filler\n".repeat(50)}const rate = 19\u200b00;\n${"filler\n".repeat(50)}`;
    const workspace = folder({ "users/ana/a.ts": text, "users/ana/a.env": text });
    const { use } = await toolbox(files(), { workspace, permissions: { deny: ["read_file(*.env)"] } });
    const miss = async (path) =>
      (await use("edit_file", { path, old_string: "const rate = 1800;", new_string: "" })).text;
    expect(await miss("a.ts")).toMatch(/\n51\tconst rate = 19\u200b00;\n.*U\+200B/s);
    expect(await miss("a.env")).toMatch(/not in the file[^\n]*$/);
  });

  test("after a crash, such an edit is not made twice", async () => {
    const { room } = await toolbox(files());
    const { reconcile } = files().tools.find(({ name }) => name === "edit_file");
    const judge = async (text, new_string) => {
      await room.write("a", text);
      return reconcile({ path: "a", old_string: "7 days", new_string }, { workspace: room });
    };
    expect(await judge("7\u00a0days", "9 days")).toBeUndefined();
    expect(await judge("9\u00a0days", "9 days")).toEqual({ result: "Edited a." });
    await expect(judge("7\u00a0days more", "7 days more")).rejects.toThrow(/both/);
  });
});

describe.each(["local", "store"])("a name that only looks like a file's, on the %s filesystem", (filesystem) => {
  test("leads to that file, for every tool and for rules", async () => {
    const permissions = { deny: ["read_file(secret*/**)", "read_file(my notes/**)"] };
    const { use, room } = await toolbox(files(), { filesystem, permissions });
    const [real, typed] = ["cafe\u0301/8.15\u202fAM.txt", "café/8.15 AM.txt"];
    for (const path of [real, "my\u00a0notes/a"]) await room.write(path, "seal");
    expect((await use("read_file", { path: typed })).text).toBe("1\tseal");
    await use("edit_file", { path: typed, old_string: "seal", new_string: "box" });
    await use("write_file", { path: "café/new.txt", content: "box" });
    expect((await use("grep_files", { pattern: "box", path: "café", files_only: true })).text).toBe(
      `${real}\ncafe\u0301/new.txt`,
    );
    expect((await use("read_file", { path: "my\u202fnotes/a" })).text).toMatch(/was denied/);
  });

  test("is refused if two look alike", async () => {
    const { use, room } = await toolbox(files(), { filesystem });
    for (const path of ["a\u00a0b", "a\u202fb"]) await room.write(path, "x");
    expect((await use("read_file", { path: "a b" })).text).toContain('"a\\u00a0b" and "a\\u202fb"');
  });
});

test("a home folder is refused, and nobody is asked", async () => {
  const project = folder();
  const { use } = await toolbox(files(), { project, permissions: { ask: ["write_file"] } });
  for (const path of ["~/x", "~", "~ana/x", "$HOME/x"]) {
    expect((await use("write_file", { path, content: "x" })).text, path).toMatch(/home folder/);
  }
  expect(readdirSync(project)).toEqual([]);
  expect((await use("write_file", { path: "~$report.docx", content: "x" })).outcome).toBe("asks");
});

test("write_file says what it replaced, if the model had not seen it", async () => {
  const workspace = folder({ "users/ana/a": "old a", "users/ana/b": "old b", "users/ana/c.env": "KEY=1" });
  const { use } = await toolbox(files(), { workspace, permissions: { deny: ["read_file(*.env)"] } });
  const session = { userId: "ana", sessionId: "s" };
  const write = async (path, content = "new") => (await use("write_file", { path, content }, session)).text;
  await use("read_file", { path: "./b" }, session);
  expect(await write("a")).toBe("Wrote a. It replaced a file of 5 bytes that you had not read, which began:\nold a");
  expect(await write("c.env")).toMatch(/had not read\.$/);
  expect([await write("a", "newer"), await write("b"), await write("d")]).toEqual(["Wrote a.", "Wrote b.", "Wrote d."]);
});

test("an edit that cannot apply fails unasked, but one that needs the edit before it waits for its turn", async () => {
  const project = folder({ a: "one" });
  const { use, step, agent } = await toolbox(files(), { project });
  const edit = (old_string, new_string, path = "a") => ({ path, old_string, new_string });
  expect((await use("edit_file", edit("two", "2"))).outcome).toBe("fails");
  expect((await use("edit_file", edit("one", "1", "missing"))).outcome).toBe("fails");

  const caller = { userId: "ana", sessionId: "s" };
  const calls = [edit("one", "two"), edit("two", "three")].map((args) => ({ name: "edit_file", args }));
  await step(calls, caller);
  const session = agent.session(caller);
  for (const expected of ["two", "three"]) {
    const [requests, { turnId }] = [await session.pending(), await session.status()];
    expect(requests).toHaveLength(1);
    await session.respond(requests[0].id, { decision: "approve" });
    await session.wait(turnId);
    expect(readFileSync(join(project, "a"), "utf8")).toBe(expected);
  }
  expect(existsSync(join(project, "missing"))).toBe(false);
});
