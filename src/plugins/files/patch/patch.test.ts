import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, onTestFinished, test } from "vitest";
import { folder } from "../../../../test/folder.ts";
import { toolbox } from "../../../../test/toolbox.ts";
import { workspace } from "../../../environments/index.ts";
import { createReActAgent } from "../../../index.ts";
import { scriptedModel } from "../../../testing/scripted-model.ts";
import { files } from "../index.ts";
import { parsePatch } from "./parse.ts";
import { applyHunks } from "./update.ts";

const patchOf = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");
const contentsOf = (root) =>
  Object.fromEntries(
    readdirSync(root, { recursive: true })
      .filter((path) => statSync(join(root, path)).isFile())
      .map((path) => [path, readFileSync(join(root, path), "utf8")]),
  );
async function updated(bytes, ...lines) {
  const [{ hunks }] = parsePatch(patchOf("*** Update File: a", ...lines));
  return Buffer.from((await applyHunks("a", Buffer.from(bytes), hunks)).bytes);
}

describe("a hunk", () => {
  const twice = "def f():\n  x\ndef g(a):\n  x\n";
  test.each([
    ["with no @@", "a\nb\n", [" a", "-b", "+c"], "a\nc\n"],
    ["under the start of a line", twice, ["@@ def g", "-  x", "+  y"], "def f():\n  x\ndef g(a):\n  y\n"],
    ["that repeats its @@ line", twice, ["@@ def g(a):", " def g(a):", "+  y"], "def f():\n  x\ndef g(a):\n  y\n  x\n"],
    ["under two @@ lines", "A\nf\nx\nB\nf\nx\n", ["@@ B", "@@ f", "-x"], "A\nf\nx\nB\nf\n"],
    ["with line numbers", "a\nb\n", ["@@ -1,2 +1,2 @@", "-a", "+A", " b"], "A\nb\n"],
    ["at the end of the file", "x\ny\nx\n", ["@@", "-x", "+z", "*** End of File"], "x\ny\nz\n"],
    ["that only adds", "a\nb", ["@@", "+c"], "a\nb\nc"],
    ["that only adds under a line", "a\nb\n", ["@@ a", "+c"], "a\nc\nb\n"],
    ["whose empty line lost its space", "a\n\nb\n", ["@@", " a", "", "-b", "+c", ""], "a\n\nc\n"],
    ["that comes after a later one", "a\nb\nc\n", ["@@", "-c", "+C", "@@", "-a", "+A"], "A\nb\nC\n"],
    ["that shares kept lines", "a\nb\nc\n", ["@@", "-a", " b", "@@", " b", "-c"], "b\n"],
    [
      "in spaces, for tabs",
      "{\n\t“a”\n\tb\n}\n",
      ["@@", '   "a"', "-  b", "+  c", "+    d"],
      "{\n\t“a”\n\tc\n\t\td\n}\n",
    ],
    ["in a file of CR", "a\rb\r", ["@@", "-a", "+1", "+2"], "1\r2\rb\r"],
    ["in an empty file", "", ["@@", "+a"], "a\n"],
  ])("%s applies", async (_, text, lines, expected) => {
    expect((await updated(text, ...lines)).toString()).toBe(expected);
  });

  test.each(["utf-8", "utf-16le", "utf-16be", "gb18030"])("keeps %s, its BOM and its line ends", async (encoding) => {
    const after = await updated(iconv.encode("\ufeff上海港\r\nport\r\n船期表\n", encoding), "-上海港", "+宁波", "+$&");
    expect(after).toEqual(iconv.encode("\ufeff宁波\r\n$&\r\nport\r\n船期表\n", encoding));
  });

  test("keeps bytes that are no text", async () => {
    const around = (word) => Buffer.concat([Buffer.from(`${word}\n报价一律使用美元，并写明船名。`), Buffer.of(0xff)]);
    expect(await updated(around("旧"), "-旧", "+新")).toEqual(around("新"));
  });

  test("that lists the whole file gives exactly the lines that it says", () => {
    const line = fc.tuple(fc.constantFrom(" ", "-", "+"), fc.constantFrom("", "a", "  a", "*** End Patch", "@@"));
    return fc.assert(
      fc.asyncProperty(fc.array(line, { maxLength: 12 }), fc.constantFrom("\n", "\r\n"), async (middle, end) => {
        const lines = [["-", "old"], ...middle, ["+", "new"]];
        const without = (mark) => lines.flatMap(([each, text]) => (each === mark ? [] : text + end)).join("");
        expect((await updated(without("+"), ...lines.map((each) => each.join("")))).toString()).toBe(without("-"));
      }),
      { seed: 22 },
    );
  });
});

test("a patch may come in a fence or a here-document, indented, or with CRLF", () => {
  const patch = patchOf("*** Add File: a b.txt", "+x");
  for (const text of [
    `\`\`\`\n${patch}\n\`\`\``,
    `apply_patch <<'EOF'\n${patch}\nEOF`,
    patch.replace(/^/gm, "  "),
    `${patch}\n`.replaceAll("\n", "\r\n"),
  ]) {
    expect(parsePatch(text)).toEqual([{ kind: "add", path: "a b.txt", content: "x\n" }]);
  }
});

test.each([
  ["--- a\n+++ b", /must start with "\*\*\* Begin Patch"/],
  ["*** Begin Patch\n*** Add File: a\n+x", /cut short/],
  [patchOf("*** Add File: a", "x"), /Line 3.*must start with \+/],
  [patchOf("*** Update File: a", "@@", " x"), /no line that starts with \+ or -/],
  [`${patchOf("*** Delete File: a")}\n*** Delete File: b`, /Line 4.*outside/],
])("%j is refused", (patch, message) => {
  expect(() => parsePatch(patch)).toThrow(message);
});

const BEFORE = { "a.txt": "one\ntwo\n", "old.txt": "x\n", "run.sh": "true\n" };
const AFTER = { "a.txt": "one\n2\n", "new/b.txt": "fresh\n", "bin/run.sh": "true\n" };
const GOOD = [
  ...["*** Update File: a.txt", "@@", " one", "-two", "+2", "*** Add File: new/b.txt", "+fresh"],
  ...["*** Delete File: old.txt", "*** Update File: run.sh", "*** Move to: bin/run.sh"],
];

test("a patch lands whole or not at all, and a moved file keeps its mode", async () => {
  const project = folder(BEFORE);
  chmodSync(join(project, "run.sh"), 0o750);
  const { use } = await toolbox(files(), { project, permissions: { mode: "acceptEdits" } });
  for (const [message, ...bad] of [
    [/closest lines are:\n1\tone\n2\t2$/, "*** Update File: a.txt", " one", "-three"],
    [/already exists/, "*** Add File: a.txt", "+x"],
    [/no file/, "*** Delete File: old.txt"],
    [/both a file and a folder/, "*** Add File: new/b.txt/c", "+x"],
    [/outside/, "*** Add File: ../out", "+x"],
    [/home folder/, "*** Add File: ~/out", "+x"],
    [/is a folder/, "*** Delete File: ."],
  ]) {
    expect((await use("apply_patch", { patch: patchOf(...GOOD, ...bad) })).text).toMatch(message);
    expect(contentsOf(project)).toEqual(BEFORE);
  }
  await use("apply_patch", { patch: patchOf(...GOOD) });
  expect(contentsOf(project)).toEqual(AFTER);
  expect(statSync(join(project, "bin/run.sh")).mode & 0o777).toBe(0o750);
});

test("in a stored room, a write that fails takes back those before it", async () => {
  const { use, room } = await toolbox(files(), {
    filesystem: "store",
    workspace: folder({ "knowledge/a.md": "shared" }),
    permissions: { mode: "bypass" },
  });
  const { text } = await use("apply_patch", {
    patch: patchOf("*** Add File: b", "+b", "*** Delete File: knowledge/a.md"),
  });
  expect(text).toMatch(/shared by every user.*taken back/s);
  expect(await room.stat("b")).toBeUndefined();
});

test.each([
  [{}, "asks"],
  [{ mode: "acceptEdits" }, "runs"],
  [{ mode: "explore" }, "fails"],
  [{ mode: "acceptEdits", deny: ["write_file(bin/**)"] }, "fails"],
  [{ mode: "acceptEdits", deny: ["edit_file(old.txt)"] }, "fails"],
  [{ mode: "acceptEdits", deny: ["read_file(run.sh)"] }, "fails"],
  [{ mode: "acceptEdits", ask: ["Write(new/**)"] }, "asks"],
  [{ allow: ["write_file", "edit_file(a.txt)"] }, "runs"],
  [{ allow: ["write_file(new/**)", "edit_file"] }, "asks"],
])("under %j a patch %s", async (permissions, expected) => {
  const { use } = await toolbox(files(), { project: folder(BEFORE), permissions });
  expect((await use("apply_patch", { patch: patchOf(...GOOD) })).outcome).toBe(expected);
});

describe.each([1, 3, 5])("a patch whose process stops after %i of its 5 writes", (writesDone) => {
  const ana = { userId: "ana", sessionId: "s" };

  async function stopInPatch() {
    const [project, home] = [folder(BEFORE), folder()];
    const boot = async (script, wrap = (plugin) => plugin) => {
      const plugins = [wrap(workspace({ workspace: home, project })), files()];
      const options = { store: join(home, "belay.db"), permissions: { mode: "acceptEdits" }, plugins };
      const agent = await createReActAgent({ model: scriptedModel(script), ...options });
      onTestFinished(() => agent.close({ drainMs: 0 }));
      return agent;
    };
    let writes = 0;
    let onStop;
    const stopped = new Promise((resolve) => {
      onStop = resolve;
    });
    const counted =
      (write) =>
      async (...args) => {
        await write(...args);
        if (++writes === writesDone) await new Promise(onStop);
      };
    const stopping = (plugin) => ({
      ...plugin,
      workspace(caller) {
        const room = plugin.workspace(caller);
        const { write, remove } = room.project;
        return { ...room, project: { ...room.project, write: counted(write), remove: counted(remove) } };
      },
    });
    const first = await boot([{ calls: [{ name: "apply_patch", args: { patch: patchOf(...GOOD) } }] }], stopping);
    const { turnId } = await first.session(ana).submit("Patch.");
    await stopped;
    return { project, first, turnId, restart: () => boot(() => "Done.") };
  }

  test("lands once when its turn goes on", async () => {
    const { project, first, turnId, restart } = await stopInPatch();
    await first.close({ drainMs: 0 });
    const session = (await restart()).session(ana);
    expect((await session.wait(turnId)).text).toBe("Done.");
    expect((await session.transcript()).find(({ role }) => role === "tool").content).toMatch(/^Updated a.txt/);
    expect(contentsOf(project)).toEqual(AFTER);
  });

  test.each([
    ["another turn comes instead", (agent) => agent.call("Something else.", ana)],
    ["the session never runs again", (agent) => agent.maintain()],
  ])("is not left in part when %s", async (_, goOn) => {
    const { project, first, turnId, restart } = await stopInPatch();
    await first.session(ana).interrupt();
    await first.session(ana).wait(turnId);
    await first.close({ drainMs: 0 });
    await goOn(await restart());
    expect(contentsOf(project)).toEqual(writesDone === 5 ? AFTER : BEFORE);
  });
});

describe("approval", () => {
  const adding = (...paths) => ({ patch: patchOf(...paths.flatMap((path) => [`*** Add File: ${path}`, "+x"])) });
  function filesWithRoleFor(...names) {
    const plugin = files();
    const withRole = (tool) => (names.includes(tool.name) ? { ...tool, approval: { by: ["manager"] } } : tool);
    return { ...plugin, tools: plugin.tools.map(withRole) };
  }

  test("an ask rule for one path holds up the whole patch, which lands once it is approved", async () => {
    const { agent, use, room } = await toolbox(files(), { permissions: { ask: ["write_file(prices/**)"] } });
    const ids = { userId: "ana", sessionId: "s1" };
    expect((await use("apply_patch", adding("a.txt"))).outcome).toBe("runs");
    const { outcome, events } = await use("apply_patch", adding("b.txt", "prices/c.txt"), ids);
    expect([outcome, await room.stat("b.txt")]).toEqual(["asks", undefined]);
    const { request } = events.find(({ type }) => type === "input_required");
    await agent.call([], { ...ids, answers: { [request.id]: { decision: "approve" } } });
    expect([await room.read("b.txt"), await room.read("prices/c.txt")]).toEqual(["x\n", "x\n"]);
  });

  test("a patch is no way round the role that write_file waits for", async () => {
    const { use, room } = await toolbox(filesWithRoleFor("write_file"), { permissions: { mode: "bypass" } });
    const { outcome, text } = await use("apply_patch", adding("a.txt"));
    expect([outcome, await room.stat("a.txt")]).toEqual(["fails", undefined]);
    expect(text).toContain("write_file needs approval by a role");
    await room.write("b.txt", "old\n");
    const update = { patch: patchOf("*** Update File: b.txt", "-old", "+new") };
    expect((await use("apply_patch", update)).outcome).toBe("runs");
  });

  test("a patch waits for a role of its own", async () => {
    const { agent, use, room } = await toolbox(filesWithRoleFor("write_file", "apply_patch"));
    expect((await use("apply_patch", adding("a.txt"))).outcome).toBe("asks");
    const by = { userId: "li", roles: ["manager"] };
    const [{ userId, sessionId, request }] = await agent.approvals(by);
    const session = agent.session({ userId, sessionId });
    await session.respond(request.id, { decision: "approve" }, { by });
    await session.wait((await session.status()).turnId);
    expect(await room.read("a.txt")).toBe("x\n");
  });
});
