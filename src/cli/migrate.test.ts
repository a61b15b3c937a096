import { rmSync } from "node:fs";
import { join } from "node:path";
import { createHarnessAgent } from "belay-harness";
import { describe, expect, onTestFinished, test } from "vitest";
import { mockProvider } from "../../test/mock-provider.ts";
import { lacksPostgres, startPostgres } from "../../test/postgres.ts";
import { belay, folder } from "./belay.fixture.ts";

describe.skipIf(lacksPostgres)("with PostgreSQL", () => {
  test("a session goes on after belay migrate, with its user's files", async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    const mock = await mockProvider([
      { calls: [{ name: "write_file", args: { path: "note.txt", content: "夜莺" } }] },
      "Saved.",
      { calls: [{ name: "read_file", args: { path: "note.txt" } }] },
      "Read.",
    ]);
    const cwd = folder({ "belay.yaml": `model: ${JSON.stringify(mock.model)}` });
    await belay(["run", "Save it.", "-u", "ana", "-s", "s1"], { cwd });
    const migrate = () =>
      belay(["migrate", "--from", ".belay/belay.db", "--to", "$secret:DB"], { cwd, env: { DB: postgres.url } });
    expect(await migrate()).toMatchObject({ code: 0, stdout: expect.stringContaining("files copied: 1") });
    expect(await migrate()).toMatchObject({ code: 0, stdout: expect.stringContaining("sessions: 0 copied") });

    rmSync(join(cwd, ".belay"), { recursive: true });
    const env = { BELAY_STORE: postgres.url, BELAY_FILESYSTEM: "store" };
    expect((await belay(["run", "Read it.", "-u", "ana", "-s", "s1"], { cwd, env })).stdout).toBe("Read.\n");
    expect(JSON.stringify(mock.requests[3].messages)).toContain("Save it.");
    expect(mock.requests[3].messages.at(-1).content).toContain("夜莺");
  });

  test.each([
    [".belay/workspaces/support", []],
    ["rooms", ["--workspace", "rooms"]],
  ])("with no configuration, the rooms in %s go to the agent that the store names", async (rooms, flags) => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    const [cwd, ana, options] = [folder(), { userId: "ana" }, { name: "support", model: "fake:fake" }];
    const before = await createHarnessAgent({
      ...options,
      store: join(cwd, ".belay/belay.db"),
      workspace: join(cwd, rooms),
    });
    await before.observe("Hello.", ana);
    await before.workspace(ana).write("note.txt", "夜莺");
    await before.close();
    const args = ["migrate", "--from", ".belay/belay.db", "--to", postgres.url, ...flags];
    expect(await belay(args, { cwd })).toMatchObject({ code: 0 });
    const after = await createHarnessAgent({
      ...options,
      store: postgres.url,
      filesystem: "store",
      workspace: folder(),
    });
    onTestFinished(() => after.close());
    expect(await after.workspace(ana).read("note.txt")).toBe("夜莺");
  });
});
