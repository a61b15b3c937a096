import { createHarnessAgent } from "belay-harness";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ana, bo, noBubblewrap, started } from "../../src/environments/back-ends.fixture.ts";
import { openStore } from "../../src/stores/open.ts";
import { folder } from "../folder.ts";
import { lacksPostgres, sql, startPostgres } from "../postgres.ts";

describe.skipIf(lacksPostgres)("rooms on PostgreSQL", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
    return server.stop;
  });

  /** Two nodes that share the database and no folder. */
  async function twoNodes(settings) {
    const url = await server.database();
    async function node() {
      const store = await openStore(url, {});
      onTestFinished(() => store.close());
      return started({ filesystem: "store", ...settings }, store);
    }
    return [await node(), await node()];
  }

  test("what one node writes, another reads, lists and removes, for that user alone", async () => {
    const [first, second] = await twoNodes();
    const names = ["100%_a.txt", "100xya.txt", `${"深/".repeat(120)}船🚢.md`, "it's; --.txt"];
    for (const name of names) await first.room(ana).write(`notes/${name}`, `${name}\0`);
    for (const name of names) expect(await second.room(ana).read(`notes/${name}`)).toBe(`${name}\0`);
    const listed = await second.room(ana).list("notes", { recursive: true });
    expect(listed.filter(({ kind }) => kind === "file").map(({ path }) => path.slice(6))).toEqual(names.toSorted());
    expect(await second.room(bo).list()).toEqual([]);
    await second.room(ana).remove("notes");
    expect(await first.room(ana).list()).toEqual([]);
  });

  test.skipIf(noBubblewrap)("a sandboxed room moves with its modes, links and deletions", async () => {
    const [first, second] = await twoNodes({ sandbox: "bubblewrap" });
    await first.sh("mkdir bin empty; echo 'echo 船' > bin/run; chmod +x bin/run; ln -s bin/run link; touch gone");
    expect(await second.sh("./link; ls -d empty; rm gone")).toBe("船\nempty\n");
    expect(await first.sh("test -e gone || echo removed")).toBe("removed\n");
  });

  test("erasing a user leaves no row of theirs, and all of another's", async () => {
    const store = await server.database();
    const options = { model: "fake:fake", store, filesystem: "store", workspace: folder() };
    const agent = await createHarnessAgent(options);
    onTestFinished(() => agent.close());
    for (const userId of ["erased-user", "kept-user"]) {
      await agent.call(`I am ${userId}.`, { userId });
      await agent.workspace({ userId }).write("note.txt", "Mine.");
      expect(await agent.search(userId, { userId })).not.toEqual([]);
    }
    await agent.eraseUser("erased-user");
    const tables = await sql(
      store,
      "SELECT schemaname || '.' || tablename AS name FROM pg_tables WHERE schemaname ~ 'belay'",
    );
    const rows = await sql(store, tables.map(({ name }) => `SELECT t::text FROM ${name} t`).join(" UNION ALL "));
    expect(JSON.stringify(rows)).not.toContain("erased");
    expect(await agent.sessions({ userId: "kept-user" })).toHaveLength(1);
    expect(await agent.workspace({ userId: "kept-user" }).read("note.txt")).toBe("Mine.");
  });
});
