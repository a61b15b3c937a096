import { appendFileSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import iconv from "iconv-lite";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../../../test/folder.ts";
import { toolbox } from "../../../test/toolbox.ts";
import { files, readOnlyFiles } from "./index.ts";
import { applyEdit } from "./replace.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

test("the six tools that every request holds cost at most 420 tokens", () => {
  const shown = files().tools.filter(({ deferred }) => !deferred);
  const costs = shown.map(({ name, description, input }) =>
    countTokens(JSON.stringify({ name, description, parameters: input })),
  );
  expect(costs).toHaveLength(6);
  expect(costs.reduce((sum, cost) => sum + cost)).toBeLessThanOrEqual(420);
});

test.each(["utf-8", "utf-16le"])("lines that end in CR alone are read and edited as lines, in %s", async (encoding) => {
  const { use, room } = await toolbox(files());
  await room.write("a", Buffer.from("\ufeffone\rtwo\rthree\r", encoding));
  expect((await use("read_file", { path: "a", offset: 2 })).text).toBe("2\ttwo\n3\tthree");
  await use("edit_file", { path: "a", old_string: "one\ntwo", new_string: "1\n2\n2.5" });
  expect(await room.read("a")).toBe("1\r2\r2.5\rthree\r");
});

test("a page of GBK is read right after a long start in ASCII", async () => {
  const { use, room } = await toolbox(files());
  await room.write("a", iconv.encode(`${"passed\n".repeat(50_000)}船期表已经更新`, "gbk"));
  expect((await use("read_file", { path: "a", offset: 50_001 })).text).toBe("50001\t船期表已经更新");
});

describe.each(["local", "store"])("on the %s filesystem", (filesystem) => {
  test.each(["utf-8", "utf-16le", "gbk"])(
    "following its notes reads all of a file in %s, long lines too",
    async (encoding) => {
      const { use, room } = await toolbox(files(), { filesystem });
      const lines = Array.from({ length: 2500 }, (_, n) => `第${n}行 船期表 ${"x".repeat(n % 200)}`);
      lines[2400] = "航a".repeat(40_000);
      await room.write("a", iconv.encode(lines.join("\r\n"), encoding));
      const read = [];
      for (let next = {}; next; ) {
        const { text } = await use("read_file", { path: "a", ...next });
        expect(text.length).toBeLessThan(28_000);
        for (const [, line, piece] of text.matchAll(/^(\d+)\t(.*)$/gm)) read[line - 1] = (read[line - 1] ?? "") + piece;
        const note = /\n\[.*offset=(\d+)(?: column=(\d+))?\]$/.exec(text);
        next = note && { offset: Number(note[1]), column: Number(note[2] ?? 1) };
      }
      expect(read).toEqual(lines);
    },
  );

  test("read_file pages by line, shows images, and says what else a path is", async () => {
    const { use, room } = await toolbox(files(), { filesystem });
    const tree = {
      a: "\ufeffone\n\nthree\n",
      empty: "",
      "dir/bin": Buffer.alloc(99),
      pixel: Buffer.from(PIXEL, "base64"),
    };
    for (const [path, content] of Object.entries(tree)) await room.write(path, content);
    const read = async (path, rest) => (await use("read_file", { path, ...rest })).text;
    expect(await read("a", { offset: 0 })).toBe("1\tone\n2\t\n3\tthree");
    expect(await read("a", { offset: 2, limit: 1 })).toBe("2\t\n[More follows: read on with offset=3]");
    expect(await read("a", { offset: 4 })).toMatch(/only 3 lines/);
    expect(await read("empty")).toMatch(/is empty/);
    expect(await read("dir")).toMatch(/is a folder/);
    expect(await read("dir/bin")).toMatch(/binary file of 99 bytes/);
    expect((await use("read_file", { path: "pixel" })).content).toEqual([
      { type: "image", url: `data:image/png;base64,${PIXEL}` },
    ]);
  });

  test("edits of one file all land, from one step or from many sessions", async () => {
    const { use, step, room } = await toolbox(files(), { filesystem });
    await use("write_file", { path: "a", content: "a b c d e f" });
    const edit = (letter) => ({
      name: "edit_file",
      args: { path: "a", old_string: letter, new_string: letter.toUpperCase() },
    });
    await step([edit("a"), edit("b")]);
    await Promise.all([..."cdef"].map((letter) => step([edit(letter)])));
    expect(await room.read("a")).toBe("A B C D E F");
  });

  test("searches and listings say what they found, and when there is more", async () => {
    const { use, room } = await toolbox(files(), { filesystem });
    await room.write("notes/a.md", "port\n".repeat(300));
    expect((await use("grep_files", { pattern: "po.t" })).text).toMatch(
      /^notes\/a.md:1:port\n[\s\S]*Only 200 are shown/,
    );
    expect((await use("grep_files", { pattern: "--help" })).text).toBe("No matches.");
    expect((await use("glob_files", { pattern: "**/*.md" })).text).toBe("notes/a.md");
    expect((await use("glob_files", { pattern: "*.md" })).text).toMatch(/Start with \*\*\//);
    expect((await use("list_files", {})).text).toBe("notes/");
    expect((await use("list_files", { path: "notes" })).text).toBe("notes/a.md (1500 bytes)");
    expect((await use("list_files", { path: "nowhere" })).outcome).toBe("fails");
  });
});

test("grep_files gives context, names alone and the total, and glob_files starts in a folder", async () => {
  const project = folder({
    "a.ts": "1\nport\n3\n4\n5\nport\n",
    "app/[id]/b.ts": "berth\n".repeat(250),
    "app/c.ts": "",
  });
  const { use } = await toolbox(files(), { project, permissions: { deny: ["glob_files(private/**)"] } });
  const text = async (name, args) => (await use(name, args)).text;
  expect(await text("grep_files", { pattern: "port", context: 1 })).toBe(
    "a.ts-1-1\na.ts:2:port\na.ts-3-3\n--\na.ts-5-5\na.ts:6:port",
  );
  expect(await text("grep_files", { pattern: "port|berth", files_only: true })).toBe("a.ts\napp/[id]/b.ts");
  expect(await text("grep_files", { pattern: "port|berth" })).toMatch(
    /^a.ts:2.*b.ts:198:berth\n.*first of 252 matches/s,
  );
  expect(await text("glob_files", { pattern: "*.ts", path: "app" })).toBe("app/c.ts");
  expect(await text("glob_files", { pattern: "*.ts", path: join(project, "app/[id]") })).toBe("app/[id]/b.ts");
  expect(await text("glob_files", { pattern: "*", path: "private" })).toMatch(/was denied/);
  for (const path of ["..", "missing"]) expect((await use("glob_files", { pattern: "*", path })).outcome).toBe("fails");
});

test("Claude Code's rules for reading hold for a search, and may spell a path from the top of the disk", async () => {
  const project = folder({ ".env": "key", "a/secrets/k": "key", "a/b.pem": "key", "c/d": "key", open: "key" });
  const deny = [
    "Read(./.env)",
    `Read(/${project}/a/secrets/**)`,
    "Read(//**/*.pem)",
    "Read(~/.ssh/**)",
    "Read(~/c/**)",
  ];
  vi.stubEnv("HOME", project);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { use } = await toolbox(files(), { project, permissions: { deny } });
  expect((await use("grep_files", { pattern: "key" })).text).toBe("open:1:key");
  expect((await use("grep_files", { pattern: "key", path: "a" })).text).toBe("No matches.");
  expect((await use("read_file", { path: "a/secrets/k" })).text).toMatch(/was denied/);
});

test("a file of 1 GB is read a page at a time, and not edited", async () => {
  const workspace = folder({ "users/ana/big": "line\n".repeat(100_000) });
  truncateSync(join(workspace, "users/ana/big"), 2 ** 30);
  appendFileSync(join(workspace, "users/ana/big"), "\nlast");
  const { use } = await toolbox(files(), { workspace });
  expect((await use("read_file", { path: "big", limit: 1 })).text).toMatch(/^1\tline\n\[More/);
  expect((await use("read_file", { path: "big", offset: 100_002 })).text).toBe("100002\tlast");
  expect((await use("grep_files", { pattern: "absent" })).text).toBe("No matches.");
  expect((await use("edit_file", { path: "big", old_string: "last", new_string: "" })).text).toMatch(/too large/);
});

describe("an edit", () => {
  const edited = async (bytes, old_string, new_string, replace_all) =>
    Buffer.from((await applyEdit(Buffer.from(bytes), { old_string, new_string, replace_all })).bytes);

  test.each(["utf-8", "utf-16le", "utf-16be", "gb18030"])("keeps %s, its BOM and its CRLF", async (encoding) => {
    for (const bom of ["", "\ufeff"]) {
      const after = await edited(iconv.encode(`${bom}上海\r\nport\r\n船期表\n`, encoding), "上海\nport", "宁波\n$& $1");
      expect(after).toEqual(iconv.encode(`${bom}宁波\r\n$& $1\r\n船期表\n`, encoding));
    }
  });

  test("keeps bytes that are no text at all", async () => {
    const around = (word) => Buffer.concat([Buffer.from(`报价一律使用美元，并写明船名。${word}`), Buffer.of(0xff)]);
    expect(await edited(around("旧"), "旧", "新")).toEqual(around("新"));
  });

  test("changes no byte outside its match, whatever the bytes are", async () => {
    const encodings = ["utf-8", "gbk", "big5", "shift_jis", "latin1"];
    const words = encodings.map((encoding) => iconv.encode("高雄港 café 表示\r\n", encoding));
    const piece = fc.oneof(fc.uint8Array({ maxLength: 12 }), fc.constantFrom(...words));
    const side = fc.array(piece, { maxLength: 5 }).map((pieces) => Buffer.concat(pieces));
    let made = 0;
    await fc.assert(
      fc.asyncProperty(side, side, async (before, after) => {
        const around = (word) => Buffer.concat([before, Buffer.from(`    ${word}    `), after]);
        const result = await edited(around("OLD-PORT"), "OLD-PORT", "berth").catch(() => undefined);
        if (!result) return;
        made++;
        expect(result).toEqual(around("berth"));
      }),
      { seed: 14, numRuns: 300 },
    );
    expect(made).toBeGreaterThan(280);
  });

  test("does not match the second byte of a character in a file that it must edit as bytes", async () => {
    // In Shift-JIS, 表 ends with the byte of a backslash, and 0xED40 is a second code for 纊.
    const bytes = Buffer.concat([iconv.encode("これは日本語の表です。C:\\港", "shift_jis"), Buffer.of(0xed, 0x40)]);
    await expect(edited(bytes, "\\", "/", true)).rejects.toThrow(/would change other text/);
    expect(await edited(bytes, "C:\\", "D:\\")).toEqual(
      Buffer.from(bytes.toString("latin1").replace("C:", "D:"), "latin1"),
    );
  });

  test("is refused if the file's encoding cannot hold the new text", async () => {
    const bytes = Buffer.from("Müller zahlt", "latin1");
    await expect(edited(bytes, "zahlt", "付款")).rejects.toThrow(/windows-1252, which cannot hold "付"/);
  });

  test("changes nothing but its matches, whatever the line ends", () =>
    fc.assert(
      fc.asyncProperty(fc.array(fc.constantFrom("a", "b", "\n", "\r\n"), { maxLength: 30 }), async (units) => {
        const text = `${units.join("")}a\r\nb`;
        expect((await edited(text, "a\nb", "X", true)).toString()).toBe(text.replace(/a\r?\nb/g, "X"));
      }),
      { seed: 5 },
    ));

  test("cut off by a crash is judged by the file, where the file can tell", async () => {
    const { room } = await toolbox(files());
    const { reconcile } = files().tools.find(({ name }) => name === "edit_file");
    const judge = async (text) => {
      await room.write("a", text);
      return reconcile({ path: "a", old_string: "port", new_string: "berth" }, { workspace: room });
    };
    expect([await judge("port"), await judge("berth")]).toEqual([undefined, { result: "Edited a." }]);
    await expect(judge("port berth")).rejects.toThrow(/both/);
  });

  test("that is ambiguous or absent says what to do", async () => {
    await expect(edited("aaa", "aa", "b")).rejects.toThrow(/2 times.*replace_all/);
    await expect(edited("if (a,\n  b)", "if (a, b)", "b")).rejects.toThrow(/spaces or line breaks differ/);
  });
});

describe("permissions", () => {
  const writing = (use, caller) => async (path) => (await use("write_file", { path, content: "x" }, caller)).outcome;

  test("a write to the definition asks, however it is spelled", async () => {
    const workspace = folder({ "users/ana/skills/a/SKILL.md": "", "users/ana/rules.md": "" });
    symlinkSync("skills/a", join(workspace, "users/ana/alias"));
    symlinkSync("rules.md", join(workspace, "users/ana/AGENTS.md"));
    const write = writing((await toolbox(files(), { workspace, permissions: { mode: "acceptEdits" } })).use);
    const defining = [
      "x/../AGENTS.md",
      "agents.MD",
      "Tools.json.",
      "subagents//a.md",
      "alias/b",
      "rules.md",
      join(workspace, "users/ana/tools.json"),
    ];
    for (const path of defining) expect(await write(path), path).toBe("asks");
    for (const path of ["notes/AGENTS.md", "skills.md", "skills/../b"]) expect(await write(path), path).toBe("runs");
    expect(await write("../../AGENTS.md")).toBe("fails");
  });

  test("a rule sees where a path really leads", async () => {
    const workspace = folder({ "users/ana/private/a": "classified" });
    symlinkSync("private", join(workspace, "users/ana/alias"));
    const { use } = await toolbox(files(), { workspace, permissions: { deny: ["read_file(private/**)"] } });
    for (const path of ["private/a", "./b/../private/a", "alias/a", join(workspace, "users/ana/private/a")]) {
      expect((await use("read_file", { path })).text, path).not.toMatch(/classified/);
    }
  });

  test.each([
    [{}, ["asks", "asks"]],
    [{ allow: ["write_file(notes/**)"] }, ["runs", "asks"]],
    [{ mode: "acceptEdits" }, ["runs", "runs"]],
  ])("writes to a project under %o", async (permissions, expected) => {
    const write = writing((await toolbox(files(), { project: folder(), permissions })).use);
    expect([await write("notes/a"), await write("notes/../a")]).toEqual(expected);
  });

  test("a project that is the workspace still guards the definition", async () => {
    const workspace = folder();
    const write = writing(
      (await toolbox(files(), { workspace, project: workspace, permissions: { mode: "acceptEdits" } })).use,
    );
    expect([await write("a"), await write("tools.json"), await write("users/bo/a")]).toEqual(["runs", "asks", "fails"]);
  });
});

test("with a project, saved results and the room's knowledge can still be read", async () => {
  const project = folder({ a: "project", "knowledge/both": "project" });
  const { use, room } = await toolbox(files(), {
    project,
    workspace: folder({ "knowledge/both": "room", "knowledge/one": "room" }),
  });
  for (const path of ["a", ".results/1/r.txt"]) await room.write(path, "room");
  const read = async (path) => (await use("read_file", { path })).text.slice(2);
  const paths = ["a", "knowledge/both", "knowledge/one", ".results/1/r.txt"];
  for (const [index, path] of paths.entries()) expect(await read(path)).toBe(index < 2 ? "project" : "room");
  for (const path of [".results", ".results/1", ".results/1/r.txt"]) {
    expect((await use("grep_files", { pattern: "room", path })).text).toBe(".results/1/r.txt:1:room");
  }
  expect((await use("glob_files", { pattern: ".results/**" })).text).toBe(".results/1/r.txt");
});

test("without the file tools, read_file reads saved results alone", async () => {
  const { use, room, model } = await toolbox(readOnlyFiles());
  for (const path of ["a", ".results/r.txt"]) await room.write(path, "x");
  expect((await use("read_file", { path: ".results/r.txt" })).text).toBe("1\tx");
  expect((await use("read_file", { path: ".results/../a" })).outcome).toBe("fails");
  expect(model.requests[0].tools.map(({ name }) => name)).toEqual(["read_file"]);
});
