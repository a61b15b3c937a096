import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createClient } from "../../client/index.ts";
import { createHarnessAgent } from "../../index.ts";
import { AGENT, agentOf, as, folder, serveAgents } from "../serve.fixture.ts";

async function serveRooms(options = {}, settings?) {
  const workspace = folder();
  writeFileSync(join(workspace, "AGENTS.md"), "Shared rules.");
  writeFileSync(join(workspace, "tools.json"), '{ "deny": ["web_fetch"] }');
  const { agent } = await agentOf([], { workspace, store: "memory", ...options }, createHarnessAgent);
  const { send, url } = await serveAgents([agent], settings);
  const get = (path, headers?) => send(`${AGENT}/files/${path}`, undefined, headers);
  const put = (path, body, headers = {}) => send(`${AGENT}/files/${path}`, body, { ...as("ana"), ...headers }, "PUT");
  const filesOf = (user, place?) =>
    createClient({ url, token: `${user}-key` })
      .agent("support")
      .files(place);
  return { workspace, get, put, filesOf };
}

describe.each(["local", "store"])("rooms in %s", (filesystem) => {
  test("a file is written, listed, read and removed, in its owner's room alone", async () => {
    const { filesOf } = await serveRooms({ filesystem });
    const [files, path] = [filesOf("ana"), "笔记/100% a#b?.md"];
    const { etag } = await files.write(path, "宁波");
    expect(await files.read(path)).toEqual({ text: "宁波", etag });
    expect(await files.list("笔记")).toMatchObject([{ path, kind: "file", size: 6 }]);
    expect((await files.list("", { recursive: true })).map((entry) => entry.path)).toContain(path);
    await expect(filesOf("bo").read(path)).rejects.toMatchObject({ status: 404 });
    await expect(files.read("笔记")).rejects.toThrow(/not a file/);
    await files.remove(path);
    await expect(files.read(path)).rejects.toMatchObject({ code: "not_found" });
  });

  test("of two edits of one version, one lands and the other is told", async () => {
    const files = (await serveRooms({ filesystem })).filesOf("ana");
    const { etag } = await files.write("MEMORY.md", "First.", { ifMatch: null });
    await expect(files.write("MEMORY.md", "Again.", { ifMatch: null })).rejects.toMatchObject({ status: 412 });
    const edits = await Promise.allSettled(
      ["A.", "B."].map((text) => files.write("MEMORY.md", text, { ifMatch: etag })),
    );
    expect(edits.map((edit) => edit.reason?.status ?? 200).toSorted()).toEqual([200, 412]);
    expect((await files.read("MEMORY.md")).text).toBe(edits[0].reason ? "B." : "A.");
    await expect(files.remove("MEMORY.md", { ifMatch: etag })).rejects.toMatchObject({ code: "conflict" });
  });

  test("an edit of a shared file goes to the caller's own layer", async () => {
    const { filesOf, workspace } = await serveRooms({ filesystem });
    const own = filesOf("ana", { layer: "own" });
    await expect(own.read("AGENTS.md")).rejects.toMatchObject({ status: 404 });
    const { text, etag } = await filesOf("ana").read("AGENTS.md");
    await filesOf("ana").write("AGENTS.md", `${text} Mine.`, { ifMatch: etag });
    expect((await own.read("AGENTS.md")).text).toBe("Shared rules. Mine.");
    expect(readFileSync(join(workspace, "AGENTS.md"), "utf8")).toBe("Shared rules.");
  });

  test("a large file comes back byte for byte", async () => {
    const files = (await serveRooms({ filesystem })).filesOf("ana");
    const bytes = Uint8Array.from({ length: 2_500_000 }, (_, index) => index % 251);
    await files.write("data.bin", bytes);
    expect(Buffer.compare((await files.readBytes("data.bin")).bytes, bytes)).toBe(0);
  });

  test("a path that is no file's gets a 4xx", async () => {
    const { get, put } = await serveRooms({ filesystem });
    await put("notes/a.md", "A.");
    for (const path of [
      "",
      "notes",
      "notes/a.md/b",
      "..%2Fbo%2FMEMORY.md",
      "%2Fabsolute",
      "a%5Cb",
      "a%00b",
      "x".repeat(256),
    ]) {
      expect([path, Math.floor((await put(path, "x")).status / 100)]).toEqual([path, 4]);
    }
    expect([(await get("..%2F..%2FAGENTS.md")).status, (await get("notes/a.md/b")).status]).toEqual([400, 404]);
  });
});

test("markup is served as text that cannot run", async () => {
  const { get, put } = await serveRooms();
  for (const path of ["page.html", "image.svg", "code.js", "data.json"]) {
    await put(path, "<script>alert(1)</script>");
    const { headers } = await get(path);
    const sent = ["content-type", "x-content-type-options", "content-security-policy"].map((name) => headers.get(name));
    expect(sent).toEqual(["text/plain; charset=utf-8", "nosniff", "sandbox; default-src 'none'"]);
    expect((await get(path, { ...as("ana"), "if-none-match": headers.get("etag") })).status).toBe(304);
  }
});

test("a file saved in GBK is read as text", async () => {
  const { filesOf, workspace } = await serveRooms();
  mkdirSync(join(workspace, "users/ana"), { recursive: true });
  writeFileSync(join(workspace, "users/ana/MEMORY.md"), Buffer.from("c4e3bac3", "hex"));
  expect((await filesOf("ana").read("MEMORY.md")).text).toBe("你好");
});

test("behind auth, tools.json is the operator's, however it is spelled", async () => {
  const { get, put, workspace } = await serveRooms();
  for (const path of ["tools.json", "TOOLS.JSON", "tools.json.", "tools.json/", "tools%2Ejson"]) {
    expect([path, (await put(path, "{}")).status, (await get(path)).status]).toEqual([path, 403, 403]);
  }
  expect(existsSync(join(workspace, "users/ana/tools.json"))).toBe(false);
});

test("where all share one room, only a server with no auth takes a change to the definition", async () => {
  const shared = await serveRooms({ isolation: "agent" });
  const paths = ["AGENTS.md", "skills/x/SKILL.md", "subagents/x.md", "notes.md"];
  expect(await Promise.all(paths.map(async (path) => (await shared.put(path, "x")).status))).toEqual([
    403, 403, 403, 200,
  ]);
  const local = await serveRooms({}, {});
  await local.put("AGENTS.md", "New rules.");
  expect(readFileSync(join(local.workspace, "AGENTS.md"), "utf8")).toBe("New rules.");
});

test("with a room per session, the query names the session", async () => {
  const { filesOf } = await serveRooms({ isolation: "session" });
  await filesOf("ana", { sessionId: "s1" }).write("a.md", "A.");
  expect((await filesOf("ana", { sessionId: "s1" }).read("a.md")).text).toBe("A.");
  await expect(filesOf("ana", { sessionId: "s2" }).read("a.md")).rejects.toMatchObject({ status: 404 });
});
