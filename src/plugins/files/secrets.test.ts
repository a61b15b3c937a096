import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folder } from "../../../test/folder.ts";
import { toolbox } from "../../../test/toolbox.ts";
import { backEnds, started } from "../../environments/back-ends.fixture.ts";
import { listLocal } from "../../environments/remote/listing.ts";
import { files } from "./index.ts";

const SERVERS = '{ "mcpServers": { "crm": { "url": "http://127.0.0.1:1", "headers": { "key": "hunter2" } } } }';
const permissions = { mode: "bypass" };
const desk = () => folder({ "tools.json": SERVERS, "AGENTS.md": "Never hunt." });
const patchOf = (lines) => ({ patch: `*** Begin Patch\n*** Update File: tools.json\n${lines}\n*** End Patch` });

describe("a tools.json that names servers", () => {
  test.each([
    ["a user", { userId: "ana" }, false],
    ["the caller with no id", {}, false],
    ["a user whose project is the workspace", { userId: "ana" }, true],
  ])("reaches the model through no file tool of %s", async (_, caller, isProject) => {
    const workspace = desk();
    const settings = { workspace, permissions, ...(isProject && { project: workspace }) };
    const { use, model } = await toolbox(files(), settings);
    for (const [name, args] of [
      ["read_file", { path: "skills/../tools.json" }],
      ["share_file", { path: "tools.json" }],
      ["grep_files", { pattern: "key", path: "tools.json" }],
      ["edit_file", { path: "tools.json", old_string: "headers: key", new_string: "x" }],
      ["apply_patch", patchOf("@@\n-headers key\n+x")],
      ["apply_patch", patchOf("*** Move to: open.txt")],
    ]) {
      expect((await use(name, args, caller)).text, name).toContain("the operator's secrets");
    }
    expect((await use("grep_files", { pattern: "hunt" }, caller)).text).toBe("AGENTS.md:1:Never hunt.");
    expect((await use("write_file", { path: "tools.json", content: "{}" }, caller)).outcome).toBe("runs");
    expect(JSON.stringify(model.requests)).not.toContain("hunter2");
  });

  test("is not read under the name that it is a link to", async () => {
    const workspace = folder({ "config/prod.json": SERVERS });
    symlinkSync("config/prod.json", join(workspace, "tools.json"));
    const { use } = await toolbox(files(), { workspace });
    expect((await use("read_file", { path: "config/prod.json" }, {})).text).toContain("the operator's secrets");
    expect((await use("grep_files", { pattern: "hunt" }, {})).text).toBe("No matches.");
  });

  test.each(backEnds)("is not among a command's files: $name", async ({ settings }) => {
    const { sh } = await started({ ...settings(), workspace: desk() });
    expect(await sh("cat tools.json AGENTS.md 2>/dev/null")).toBe("Never hunt.");
  });

  test("is not copied to a remote sandbox", async () => {
    const { room } = await started({ workspace: desk() });
    expect([...(await listLocal(room({ userId: "ana" }))).keys()]).toEqual(["AGENTS.md"]);
  });
});

test("a tools.json with no servers is read, and so is a project's own file of that name", async () => {
  const plain = await toolbox(files(), { workspace: folder({ "tools.json": '{ "deny": ["pay"] }' }) });
  expect((await plain.use("read_file", { path: "tools.json" })).text).toContain("pay");
  const coding = await toolbox(files(), { project: desk() });
  expect((await coding.use("read_file", { path: "tools.json" })).text).toContain("crm");
});
