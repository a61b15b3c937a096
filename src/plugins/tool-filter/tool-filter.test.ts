import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { toolUser } from "../../../test/tool-user.ts";
import { createFilter } from "./filter.ts";
import { toolFilter } from "./index.ts";

const tools = ["look", "pay", "ship"].map((name) => ({
  name,
  description: name,
  input: { type: "object" },
  run: () => name,
}));
const open = (files) => toolUser([toolFilter()], files, { tools });

test.each([
  [{}, "execute", true],
  [{ allow: ["read_file"] }, "execute", false],
  [{ allow: ["*_file"] }, "read_file", true],
  [{ allow: ["*"], deny: ["exec*"] }, "execute", false],
  [{ deny: ["ab*ba"] }, "aba", true],
  [{ deny: ["Execute"] }, "execute", false],
  [{ deny: ["Bash"] }, "execute", false],
  [{ allow: ["Read"] }, "read_file", true],
  [{ deny: ["mcp__port"] }, "port__tides", false],
  ...["load_skill", "propose_skill", "agent_spawn", "task_list", "team", "plan_exit", "find_tools", "use_tool"].flatMap(
    (name) => [
      [{ allow: ["look"] }, name, true],
      [{ deny: [name] }, name, false],
    ],
  ),
  [{ allow: ["look"] }, "task_board__delete", false],
  [{ deny: ["port__*"] }, "port__tides", false],
  [{ deny: ["port__tides.today"] }, "port__tides_today", false],
  [{ deny: ["tides"] }, "port__tides", false],
  [{ allow: ["tides"] }, "port__tides", true],
  [{ allow: ["read_file"] }, "port__read_file", false],
  [{ deny: ["load_skill_through_path"] }, "load_skill", false],
])("%j and %s: kept is %s", (file, name, kept) => {
  expect(createFilter({ allow: [], deny: [], ...file }, ["port"])(name)).toBe(kept);
});

test("a room's file only narrows, and only for its user", async () => {
  const { shown, use } = await open({
    "tools.json": '{"deny": ["pay"]}',
    "users/ana/tools.json": '{"allow": ["pay", "look"]}',
  });
  expect((await shown({ userId: "ana" })).tools).toEqual(["look"]);
  expect((await shown({ userId: "bo" })).tools).toEqual(["look", "ship"]);
  expect((await use("pay", {}, { userId: "ana" })).isError).toBe(true);
});

test.each(["utf-8", "utf-16", "gbk"])("an edit saved in %s holds from the next turn", async (encoding) => {
  const { shown, write } = await open({});
  expect((await shown()).tools).toHaveLength(3);
  write({ "tools.json": iconv.encode('// 不许付款\r\n{"deny": ["pay"],}', encoding) });
  expect((await shown()).tools).toEqual(["look", "ship"]);
});

test("a broken file fails turns until it is mended", async () => {
  const { shown, write } = await open({ "users/ana/tools.json": '{\n"deny": [' });
  await expect(shown({ userId: "ana" })).rejects.toThrow(/tools\.json in this user's room, line 2/);
  expect((await shown({ userId: "bo" })).tools).toHaveLength(3);
  write({ "users/ana/tools.json": '{"deny": ["*"]}' });
  expect((await shown({ userId: "ana" })).tools).toEqual([]);
});

test("a misspelt name, which would deny nothing, is one warning", async () => {
  const { shown, warnings } = await open({ "tools.json": '{"deny": ["pay.", "ｓｈｉｐ", "execute"]}' });
  for (const _ of [1, 2]) expect((await shown()).tools).toEqual(["look", "pay"]);
  expect(warnings).toEqual(['tools.json names "pay.", which is no tool; did you mean pay?']);
});
