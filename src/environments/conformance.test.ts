import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { folder } from "../../test/folder.ts";
import { ana, backEnds, bo, patiently, started } from "./back-ends.fixture.ts";

const paths = (entries) => entries.map((entry) => entry.path);
const failure = (promise) =>
  promise.then(
    () => "no error",
    (error) => error.code,
  );
const gbk = Buffer.from("c9cfbaa30a", "hex");
const definition = {
  "AGENTS.md": "Be exact.",
  "knowledge/ports.md": "Rotterdam is NLRTM.",
  "skills/quote/run.sh": "echo shared quote",
  "MEMORY.md": "nobody's memory",
  "loose.txt": "nobody's file",
};

describe.each(backEnds)("$name", ({ settings, sandboxed = false }) => {
  const open = async (files = {}) => {
    const node = await started({ ...settings(), workspace: folder(files) });
    return { ...node, files: node.room(ana) };
  };

  test("files are written, read, listed and removed", async () => {
    const { files } = await open();
    expect([await files.stat("a"), await files.list(), await files.list("a")]).toEqual([undefined, [], []]);
    await files.write("notes/2026/船期.md", "上海");
    await files.write("./b//../a.bin", Uint8Array.of(0, 1, 2, 255));
    expect(await files.read("notes/2026/船期.md")).toBe("上海");
    expect([...(await files.readBytes("a.bin", { offset: 2, length: 9 }))]).toEqual([2, 255]);
    expect(await files.stat("a.bin")).toMatchObject({ path: "a.bin", kind: "file", size: 4 });
    expect(await files.stat("notes/")).toMatchObject({ path: "notes", kind: "directory" });
    expect(paths(await files.list("."))).toEqual(["a.bin", "notes"]);
    expect(paths(await files.list("notes", { recursive: true }))).toEqual(["notes/2026", "notes/2026/船期.md"]);
    await files.remove("notes");
    await files.remove("never/was");
    expect(paths(await files.list())).toEqual(["a.bin"]);
    expect(files.sandboxed).toBe(sandboxed);
  });

  test("a wrong path has an error of its kind", async () => {
    const { files } = await open();
    await files.write("dir/file", "x");
    const codes = [
      files.read("nothing"),
      files.read("dir/file/below"),
      files.read("dir"),
      files.write("dir", "x"),
      files.write("dir/file/below", "x"),
      files.write("a\0b", "x"),
      files.write("名".repeat(100), "x"),
      files.read("../bo/file"),
      files.write("/etc/belay-test", "x"),
      files.remove("."),
      files.glob("../**", { limit: 9 }),
      files.grep({ pattern: "x", path: "..", limit: 9 }),
    ].map(failure);
    expect(await Promise.all(codes)).toEqual([
      ...Array(2).fill("not_found"),
      ...Array(5).fill("invalid_input"),
      ...Array(5).fill("forbidden"),
    ]);
  });

  test("of writers at one version, one wins", async () => {
    const { files } = await open();
    await files.write("a", "0", { ifVersion: null });
    expect(await failure(files.write("a", "1", { ifVersion: null }))).toBe("conflict");
    const { version } = await files.stat("a");
    const outcomes = await Promise.all(
      [1, 2, 3, 4].map((n) => failure(files.write("a", `${n}`, { ifVersion: version }))),
    );
    expect(outcomes.toSorted()).toEqual(["conflict", "conflict", "conflict", "no error"]);
    expect(await files.read("a")).toBe(`${outcomes.indexOf("no error") + 1}`);
  });

  test("appends all land, in the file's encoding", async () => {
    const { files } = await open();
    await Promise.all(Array.from({ length: 12 }, (_, n) => files.append("log/a.md", `${n}\n`)));
    expect(new Set((await files.read("log/a.md")).trim().split("\n")).size).toBe(12);
    await files.write("gbk", gbk);
    await files.append("gbk", "上海\n");
    expect(Buffer.from(await files.readBytes("gbk"))).toEqual(Buffer.concat([gbk, gbk]));
    await files.write("latin", Buffer.from("café ", "latin1"));
    await files.append("latin", "上海");
    expect(await files.read("latin")).toBe("café 上海");
  });

  test("a room lies over the definition, and over nothing else", async () => {
    const { files, room, root } = await open(definition);
    expect(paths(await files.list())).toEqual(["AGENTS.md", "knowledge", "skills"]);
    expect(await failure(files.read("MEMORY.md"))).toBe("not_found");
    expect(await files.shared.stat("MEMORY.md")).toBeUndefined();
    expect(await files.grep({ pattern: "nobody", limit: 9 })).toEqual([]);
    expect(await failure(files.remove("AGENTS.md"))).toBe("forbidden");

    await files.append("knowledge/ports.md", " Mine.");
    await files.write("AGENTS.md", "Be brief.", { ifVersion: (await files.stat("AGENTS.md")).version });
    expect(await files.read("knowledge/ports.md")).toBe("Rotterdam is NLRTM. Mine.");
    expect(await files.grep({ pattern: "^Be", limit: 9 })).toEqual([{ path: "AGENTS.md", line: 1, text: "Be brief." }]);
    expect(await files.glob("**/*.{md,txt}", { limit: 9 })).toEqual(["AGENTS.md", "knowledge/ports.md"]);
    expect(await room(bo).read("knowledge/ports.md")).toBe("Rotterdam is NLRTM.");
    expect(readFileSync(join(root, "AGENTS.md"), "utf8")).toBe("Be exact.");
  });

  test("search honours .gitignore, globs and limits, and reads every encoding", async () => {
    const { files } = await open();
    const tree = {
      ".gitignore": "build/\n*.log\n",
      ".env.example": "port",
      "a.md": "one\r\nport 上海\r\n",
      "src/b.ts": "port\nport\n",
      "src/c.log": "port",
      "build/d.md": "port",
      "gbk.txt": gbk,
      "wide.txt": Buffer.from("\ufeff上海", "utf16le"),
      "e.bin": "\0port",
      "long.txt": `${"a".repeat(50_000)}!`,
    };
    for (const [path, content] of Object.entries(tree)) await files.write(path, content);
    const grep = (options) => files.grep({ pattern: "port", limit: 99, ...options });
    expect(paths(await grep({}))).toEqual([".env.example", "a.md", "src/b.ts", "src/b.ts"]);
    expect(paths(await grep({ glob: "*.{md,log}" }))).toEqual(["a.md"]);
    expect(paths(await grep({ path: "src", pattern: "PORT", ignoreCase: true }))).toEqual(["src/b.ts", "src/b.ts"]);
    expect(paths(await grep({ path: "build" }))).toEqual(["build/d.md"]);
    expect(await grep({ limit: 2 })).toHaveLength(2);
    expect((await grep({ pattern: "上海$" })).map(({ text }) => text)).toEqual(["port 上海", "上海", "上海"]);
    expect(await grep({ pattern: "^(a+)+$" })).toEqual([]);
    expect((await grep({ pattern: "aaa" }))[0].text.length).toBeLessThan(1000);
    await expect(grep({ pattern: "(" })).rejects.toThrow(/unclosed group/);
    expect(await failure(grep({ path: "nowhere" }))).toBe("not_found");
    expect(await files.glob("**/*.{md,ts,log}", { limit: 9 })).toEqual(["a.md", "src/b.ts"]);
    expect([await files.glob("*.ts", { limit: 9 }), await files.glob("./src/*", { limit: 9 })]).toEqual([
      [],
      ["src/b.ts"],
    ]);
  });

  test("search reads GBK that comes after much ASCII or UTF-8", async () => {
    const { files } = await open();
    await files.write("late.log", Buffer.concat([Buffer.from("passed\n".repeat(200_000)), gbk]));
    await files.write("mixed.log", Buffer.concat([Buffer.from("通过\n".repeat(40_000)), Buffer.from("port "), gbk]));
    expect(await files.grep({ pattern: "^上海", limit: 9 })).toMatchObject([{ path: "late.log", text: "上海" }]);
    expect(await files.grep({ pattern: "port", limit: 9 })).toMatchObject([{ path: "mixed.log", text: "port 上海" }]);
  });

  test("a search past its limit gives the first matches, their context, and the total", async () => {
    const { files } = await open({ "knowledge/ports.md": "port" });
    const names = Array.from({ length: 40 }, (_, n) => `n/${String(n).padStart(2, "0")}.txt`);
    for (const name of names.toReversed()) await files.write(name, "above\nport\nbelow\nfar\nnear\nport 上海\n");
    await files.write("gbk.txt", gbk);
    const search = async (options) => {
      const { lines, total } = await files.search({ pattern: "port", ...options });
      return [total, ...lines.map(({ path, line, isContext }) => `${path}${isContext ? "-" : ":"}${line}`)];
    };
    expect(await search({ limit: 4 })).toEqual([81, "knowledge/ports.md:1", "n/00.txt:2", "n/00.txt:6", "n/01.txt:2"]);
    expect(await search({ limit: 1, path: "n", context: 1 })).toEqual([80, "n/00.txt-1", "n/00.txt:2", "n/00.txt-3"]);
    expect(await search({ limit: 2, glob: "*.txt", filesOnly: true })).toEqual([40, "n/00.txt:2", "n/01.txt:2"]);
    expect(await search({ limit: 2, pattern: "上海" })).toEqual([41, expect.stringMatching(/^gbk/), "n/00.txt:6"]);
  });

  test("commands and file tools see the same files, on the next node too", async () => {
    const { files, sh, again } = await open();
    await files.write("in.txt", "cargo");
    await files.write("gone/old.txt", "x");
    await sh(
      "tr a-z A-Z < in.txt > out.txt; rm -r gone; mkdir empty; echo 'echo ran' > run; chmod +x run; ln -s in.txt link",
    );
    expect([await files.read("out.txt"), await files.stat("gone")]).toEqual(["CARGO", undefined]);
    await files.write("in.txt", "reefer");
    await files.remove("out.txt");
    const probe = "./run; cat link; echo; ls -d empty *.txt";
    expect(await sh(probe)).toBe("ran\nreefer\nempty\nin.txt\n");
    expect(await (await again()).sh(probe)).toBe("ran\nreefer\nempty\nin.txt\n");
    await Promise.all([files.remove("empty"), files.remove("link")]);
    expect(await sh("ls")).not.toMatch(/empty|link/);
  });

  test("a command runs shared scripts, and leaves no trace of the definition", async () => {
    const { files, sh, root } = await open(definition);
    await files.write("skills/mine/run.sh", "#!/bin/sh\necho mine");
    const output = await sh("sh skills/quote/run.sh; skills/mine/run.sh; cat knowledge/ports.md AGENTS.md");
    expect(output).toBe("shared quote\nmine\nRotterdam is NLRTM.Be exact.");
    expect(paths(await files.own.list("", { recursive: true }))).toEqual([
      "skills",
      "skills/mine",
      "skills/mine/run.sh",
    ]);
    if (files.own.folder) expect(readdirSync(join(root, "users/ana"))).toEqual(["skills"]);
  });

  test("a command has empty input, merged output, its exit code, and none of the host's variables", async () => {
    vi.stubEnv("BELAY_TEST_KEY", "sk-host");
    const { files } = await open();
    const seen = [];
    const options = { ...patiently, env: { TEAM: "a b" }, onOutput: (text) => seen.push(text) };
    const result = await files.exec(
      'sleep 300 & cat; echo "$TEAM"; echo 上海 >&2; echo "[$BELAY_TEST_KEY]"; exit 7',
      options,
    );
    vi.unstubAllEnvs();
    expect(result).toEqual({ output: "a b\n上海\n[]\n", exitCode: 7, timedOut: false });
    expect(seen.join("")).toBe(result.output);
  });

  test("output is bounded, and a time-out ends a command that ignores SIGTERM", async () => {
    const { files, sh } = await open();
    const output = await sh("echo HEAD; yes 🚢 | head -n 2000000; echo TAIL");
    expect(output).toMatch(/^HEAD\n[^[]+\[\d+ characters left out\][^[]+TAIL\n$/);
    expect([output.length < 100_000, output.isWellFormed()]).toEqual([true, true]);
    const stopped = await files.exec("trap '' TERM; sleep 300", { timeoutMs: 200 });
    expect(stopped).toMatchObject({ exitCode: null, timedOut: true });
  });

  test("an abort rejects with its reason, and what was written stays", async () => {
    const { files } = await open();
    const stop = new AbortController();
    const options = { ...patiently, signal: stop.signal, onOutput: () => stop.abort(new Error("enough")) };
    await expect(files.exec("echo half > a; echo ready; sleep 300", options)).rejects.toThrow("enough");
    expect(await files.read("a")).toBe("half\n");
  });
});
