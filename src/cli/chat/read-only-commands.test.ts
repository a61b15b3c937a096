import { realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { folder } from "../../../test/folder.ts";
import { createHarnessAgent } from "../../harness.ts";
import { onlyReads } from "./read-only-commands.ts";

async function site() {
  const files = { "a.txt": "", "src/运价 表.md": "", ".env": "", "keys/id": "", "bin/ls": "", ".belay/belay.db": "" };
  const root = realpathSync(folder(files));
  symlinkSync(folder({ "far.txt": "" }), join(root, "out"));
  symlinkSync(".env", join(root, "harmless"));
  const agent = await createHarnessAgent({ model: "fake:fake", store: "memory", workspace: folder(), project: root });
  onTestFinished(() => agent.close());
  const permissions = { deny: ["Read(.env)"], ask: ["grep_files(keys/**)"] };
  const usual = { project: agent.workspace().project, cwd: undefined, searchPath: "/usr/bin:/bin", permissions };
  return { root, reads: (line, changes = {}) => onlyReads(line, { ...usual, ...changes }) };
}

test("listed programs on the project's paths need no approval", async () => {
  const { root, reads } = await site();
  const lines = [
    "pwd",
    "ls -la src && wc -l a.txt",
    "cat 'src/运价 表.md' | head -n 5",
    'grep -n -A 2 "a\\.b|c" a.txt 2>/dev/null; tail -20 missing.txt 2>&1',
    `ls ${root}/src`,
  ];
  for (const line of lines) expect([line, await reads(line)]).toEqual([line, true]);
});

test("anything else is left to the person", async () => {
  const { reads } = await site();
  const lines = [
    ...["", "rm a.txt", "ls; rm a.txt", "ls | sh", "./bin/ls", "PATH=bin ls", "ls &", "(ls)", "ls\nrm a.txt", "ls '"],
    ...["ls > b", "ls >> b", "ls 2> b", "ls &> /dev/null", "cat < .env", "cat <<< x", "ls # x"],
    ...["cat $(echo a.txt)", "cat `echo a.txt`", 'cat "$HOME"', "cat <(ls)", "cat ~/x", "cat $'.env'"],
    ...["cat .e*", "cat .en?", "cat .en[v]", "cat .{env,x}", "cat .e\\nv", "cat .e''nv"],
    ...["tail -f a.txt", "wc --files0-from=a.txt", "grep -r x", "grep -f .env a.txt", "grep x a.txt -e", "ls -R"],
    ...["grep -e x .env", "head -n .env", "constructor"],
    ...["cat /etc/hostname", "ls ..", "cat out/far.txt", "cat out/../a.txt", "cat .belay/belay.db"],
    ...["cat .env", "cat ./.ENV", "cat harmless", "grep x .env", "ls keys", "cat keys/id"],
  ];
  for (const line of lines) expect([line, await reads(line)]).toEqual([line, false]);
});

test("paths are read from the command's folder, and the project's own ls is not the listed one", async () => {
  const { root, reads } = await site();
  expect(await reads("cat id", { cwd: "src" })).toBe(true);
  expect(await reads("cat id", { cwd: "keys" })).toBe(false);
  expect(await reads("ls", { cwd: "out" })).toBe(false);
  expect(await reads("ls", { searchPath: `${root}/bin:/bin` })).toBe(false);
  expect(await reads("ls", { searchPath: ":/bin" })).toBe(false);
  expect(await reads("pwd", { searchPath: `${root}/bin:/bin` })).toBe(true);
});
