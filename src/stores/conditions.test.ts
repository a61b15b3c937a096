import { expect, test } from "vitest";
import { onEachStore } from "../../test/each-store.ts";
import { open } from "./store.fixture.ts";

// These are not in the conformance suite, because a user's own store may ignore them.

const wake = (store, userId) => store.deliver({ key: { agent: "a", userId, sessionId: "s" }, items: [], wakeInMs: 0 });

onEachStore((newStore) => {
  async function openEmpty() {
    const store = await newStore();
    return typeof store === "string" ? (await open(store)).store : store;
  }

  test("due skips the given users before it applies its limit", async () => {
    const store = await openEmpty();
    const exceptUsers = ["", "安娜\0\ud800", '"a",\\{}', "17"];
    for (const userId of [...exceptUsers, "bo"]) await wake(store, userId);
    expect(await store.due("a", { limit: 1, exceptUsers })).toEqual([{ agent: "a", userId: "bo", sessionId: "s" }]);
  });

  test("a write that is tied to a session is refused once it is deleted, even if it is made again", async () => {
    const store = await openEmpty();
    const scope = { agent: "a", userId: "ana", area: "room" };
    await wake(store, "ana");
    const ifSession = await store.acquire({ agent: "a", userId: "ana", sessionId: "s" }, 1000);
    const { version } = await store.files.put(scope, "kept", Uint8Array.of(1), { ifSession });
    await store.delete(ifSession.key);
    await wake(store, "ana");
    for (const [path, ifVersion] of [["kept", version], ["kept"], ["new", null], ["new"]]) {
      const write = store.files.put(scope, path, Uint8Array.of(2), { ifSession, ifVersion });
      await expect(write).rejects.toMatchObject({ code: "conflict" });
    }
    expect(await store.files.list(scope, "")).toMatchObject([{ path: "kept", version }]);
  });
});
