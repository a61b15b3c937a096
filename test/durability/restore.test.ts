import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { call, harness, sqliteFile } from "../agents.ts";
import { folder } from "../folder.ts";

const SCRIPT = fileURLToPath(new URL("restore.mjs", import.meta.url));

test("a restore that is killed at each of its steps loses nothing, and the same rewind finishes it", async () => {
  const project = folder({ a: "old", mine: "old", swapped: "old" });
  const options = {
    project,
    workspace: folder(),
    store: sqliteFile(),
    checkpoints: true,
    memory: false,
    leaseMs: 1000,
  };
  const command = "echo new | tee a mine; rm swapped; mkdir swapped; echo new > swapped/inner";
  const model = scriptedModel([call("execute", { command }), "Done."]);
  const agent = await harness({ ...options, model, permissions: { mode: "bypass" }, leaseMs: 10_000, worker: false });
  const { turnId } = await agent.call("Go.", { sessionId: "s" });
  const read = (name) => readFileSync(join(project, name), "utf8");
  writeFileSync(join(project, "mine"), "mine");

  const runs = [];
  while (runs.at(-1)?.status !== 0 && runs.length < 6) {
    expect((await agent.session({ sessionId: "s" }).snapshot()).turns).toHaveLength(1);
    runs.push(spawnSync(process.execPath, [SCRIPT, JSON.stringify(options), turnId], { encoding: "utf8" }));
    expect(["old", "new\n"]).toContain(read("a"));
  }
  expect(runs.map(({ signal }) => signal)).toEqual(["SIGKILL", "SIGKILL", "SIGKILL", null]);
  expect(JSON.parse(runs.at(-1).stdout).conflicts).toEqual(["mine"]);
  const left = Object.fromEntries(readdirSync(project).map((name) => [name, read(name)]));
  expect(left).toEqual({ a: "old", mine: "mine", swapped: "old" });
  expect(await agent.session({ sessionId: "s" }).transcript()).toEqual([]);
}, 120_000);
