import { once } from "node:events";
import { readdirSync } from "node:fs";
import { open, readlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../../../test/folder.ts";
import { ana, backEnds, elsewhere, noBubblewrap, started } from "../back-ends.fixture.ts";

test("processes that count in one file, and append to another, lose nothing", async () => {
  const { root, room } = await started();
  await room(ana).write("count", "0");
  const body = `
    for (let done = 0; done < 40; ) {
      const { version } = await files.stat("count");
      const next = String(Number(await files.read("count")) + 1);
      await files.write("count", next, { ifVersion: version }).then(
        () => (done++, files.append("log", next + "\\n")),
        (error) => { if (error.code !== "conflict") throw error; },
      );
    }`;
  await Promise.all([1, 2, 3].map(() => once(elsewhere({ workspace: root }, body), "exit")));
  expect(await room(ana).read("count")).toBe("120");
  expect(new Set((await room(ana).read("log")).trim().split("\n")).size).toBe(120);
});

test.each(backEnds.filter(({ name }) => !name.includes("store")))(
  "no $name command outlives a killed process",
  async ({ settings }) => {
    const all = { ...settings(), workspace: folder({ "AGENTS.md": "Be exact." }) };
    const node = await started(all);
    await node.sh("mkfifo pipe");
    const command = "trap '' TERM HUP; cat AGENTS.md; (echo ready; sleep 300) > pipe & wait";
    const child = elsewhere(all, `await files.exec(${JSON.stringify(command)}, { timeoutMs: 300000 });`);
    const pipe = await open(join(node.root, "users/ana/pipe"));
    onTestFinished(() => pipe.close());
    await pipe.read();
    child.kill("SIGKILL");
    await once(child, "exit");

    // The pipe ends only when every process that holds it has.
    expect((await pipe.read()).bytesRead).toBe(0);
    expect([await node.room(ana).own.list(), await node.room(ana).read("AGENTS.md")]).toEqual([[], "Be exact."]);
    await node.again();
    expect(readdirSync(join(node.root, "users/ana"))).toEqual(["pipe"]);
  },
);

test.each(noBubblewrap ? [false] : [false, "bubblewrap"])(
  "a file that Belay's launcher left open does not reach a command (sandbox: %s)",
  async (sandbox) => {
    const file = await open(join(folder({ note: "nightingale" }), "note"));
    onTestFinished(() => file.close());
    const body = `console.log((await files.exec("cat <&200; echo end", { timeoutMs: 100000 })).output);`;
    const child = elsewhere({ workspace: folder(), sandbox }, body, [...Array(197).fill("ignore"), file.fd]);
    expect(String(await once(child.stdout, "data")).trim()).toBe("end");
  },
);

test("the draft that a kill leaves in a write is removed by the next write in that folder", async () => {
  const { root, room } = await started();
  const body = `
    const { promises } = await import("node:fs");
    const handle = await promises.open(process.execPath);
    Object.getPrototypeOf(handle).datasync = () => process.kill(process.pid, "SIGKILL");
    await files.write("src/a.txt", "a");`;
  await once(elsewhere({ workspace: root }, body), "exit");
  const names = () => readdirSync(join(root, "users/ana/src"));
  expect(names()).toEqual([expect.stringMatching(/^\.belay-tmp-/)]);
  await room(ana).write("src/b.txt", "b");
  expect(names()).toEqual(["b.txt"]);
});

test("on Windows a host command is refused, with what to do instead", async () => {
  const { sh } = await started();
  const { platform } = process;
  Object.defineProperty(process, "platform", { value: "win32" });
  onTestFinished(() => void Object.defineProperty(process, "platform", { value: platform }));
  await expect(sh("dir")).rejects.toMatchObject({ code: "sandbox_error", message: expect.stringMatching(/WSL/) });
});

test.skipIf(noBubblewrap)("a session's sandbox neither keeps its process alive nor outlives it", async () => {
  const body = `
    const { output } = await files.exec("readlink /proc/self/ns/net", { timeoutMs: 100000, scope: { defer() {} } });
    console.log(output);
    process.once("beforeExit", () => process.kill(process.pid, "SIGKILL"));`;
  const child = elsewhere({ workspace: folder(), sandbox: "bubblewrap" }, body);
  const exited = once(child, "exit");
  const network = String(await once(child.stdout, "data")).trim();
  expect(network).toMatch(/^net:/);
  await exited;
  const networks = () =>
    Promise.all(readdirSync("/proc").map((pid) => readlink(`/proc/${pid}/ns/net`).catch(() => "")));
  await vi.waitFor(async () => expect(await networks()).not.toContain(network), { timeout: 30_000 });
});
