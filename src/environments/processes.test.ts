import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { folder } from "../../test/folder.ts";
import { ana, backEnds, started } from "./back-ends.fixture.ts";

const built = pathToFileURL(join(import.meta.dirname, "../../dist/index.js"));

/** Runs `body` in another process, where `files` is ana's room. */
function elsewhere(settings, body) {
  const script = `
    const { createHarnessAgent } = await import("${built}");
    const agent = await createHarnessAgent({ model: "fake:fake", store: "memory", ...${JSON.stringify(settings)} });
    const files = agent.workspace({ userId: "ana" });
    ${body}`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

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
