import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../../../test/folder.ts";
import { HOUR, until } from "../../testing/store-conformance/fixture.ts";
import { open, spawnWithStore } from "../store.fixture.ts";

const lockFiles = (path) => readdirSync(dirname(path)).filter((name) => name.startsWith("belay.db-holder-"));

/** A store whose session is leased for an hour by another process. */
async function heldElsewhere() {
  const path = join(folder(), "belay.db");
  const fixture = await open(path);
  await fixture.deliver(fixture.key, "a");
  const { child, output, ended } = await spawnWithStore(
    path,
    `await store.acquire(${JSON.stringify(fixture.key)}, ${HOUR});
     setInterval(() => store, 1000);
     console.log("held");`,
  );
  await until("the lease to be taken", () => output.stdout);
  const kill = () => child.kill("SIGKILL") && ended;
  return { ...fixture, path, child, kill };
}

test("a stopped process keeps its lease, and a killed one loses it as a crash", async () => {
  const { store, key, dueIds, child, kill } = await heldElsewhere();
  child.kill("SIGSTOP");
  expect([await dueIds(), await store.acquire(key, HOUR)]).toEqual([[], undefined]);
  await kill();
  expect(await store.acquire(key, HOUR)).toMatchObject({ crashes: 1 });
});

test("a killed process's session is due at once, and its lock file is cleared away", async () => {
  const { store, path, key, dueIds, kill } = await heldElsewhere();
  writeFileSync(`${path}-holder-notes`, "");
  await kill();
  expect(await dueIds()).toEqual(["s"]);
  expect(await store.acquire(key, HOUR)).toMatchObject({ crashes: 1 });
  await store.close();
  expect(lockFiles(path)).toEqual(["belay.db-holder-notes"]);
});

test("there are only plain files beside the store", async () => {
  const { path } = await heldElsewhere();
  expect(lockFiles(path)).toHaveLength(1);
  expect(readdirSync(dirname(path), { withFileTypes: true }).filter((entry) => !entry.isFile())).toEqual([]);
});

test("a holder whose lock file cannot be seen is not taken for dead", async () => {
  const { store, path, key, dueIds } = await heldElsewhere();
  rmSync(join(dirname(path), lockFiles(path)[0]));
  expect([await dueIds(), await store.acquire(key, HOUR)]).toEqual([[], undefined]);
});

test("checking a holder in its own process leaves its lock in place", async () => {
  const path = join(folder(), "belay.db");
  const [holder, neighbour] = [await open(path), await open(path)];
  await holder.hold(holder.key);
  expect(await neighbour.store.acquire(holder.key, HOUR)).toBeUndefined();
  const { ended } = await spawnWithStore(path, `console.log(await store.acquire(${JSON.stringify(holder.key)}, 1))`);
  expect((await ended).stdout).toBe("undefined\n");
});
