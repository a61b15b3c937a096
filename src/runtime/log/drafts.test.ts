import { randomBytes } from "node:crypto";
import { assertReplay, scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { ana, collect, gate, keptLog, react } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { openStore } from "../../stores/open.ts";
import { PAGE_BYTES } from "./pages.ts";

const copy = { ...ana, sessionId: "copy" };
const jpeg = Buffer.concat([Buffer.from([255, 216, 255]), randomBytes(5000), Buffer.from([255, 217])]);
const photo = { type: "image", url: `data:image/jpeg;base64,${jpeg.toString("base64")}` };

/** The export of a session that has an image and several pages of text. */
async function longExport() {
  const agent = await react({ model: scriptedModel(["Seen."]) });
  await agent.call([photo], ana);
  for (let count = 0; count < 6; count++) await agent.observe(`zebra ${"x".repeat(PAGE_BYTES / 2)}`, ana);
  return collect(agent.session(ana).export());
}

/** The lines, which wait before the last one until `go` is opened. */
function pausing(lines) {
  const [reached, go] = [gate(), gate()];
  async function* stream() {
    yield* lines.slice(0, -1);
    reached.open();
    await go.opened;
    yield lines.at(-1);
  }
  return { lines: stream(), reached: reached.opened, go: go.open };
}

onEachStore((open) => {
  async function setUp() {
    const opened = await open();
    const store = typeof opened === "string" ? await openStore(opened, { logger: keptLog() }) : opened;
    onTestFinished(() => store.close());
    const storedBytes = async () => (await store.userBytes("agent", "ana")).storedBytes;
    return { store, storedBytes, agent: await react({ store, model: scriptedModel(["Again."]) }) };
  }

  test("a long import is stored as it arrives, and is seen only when it is whole", async () => {
    const { store, agent, storedBytes } = await setUp();
    const lines = await longExport();
    const slow = pausing(lines);
    const imported = agent.import(slow.lines, copy);
    await slow.reached;
    expect(await storedBytes()).toBeGreaterThan(2 * PAGE_BYTES);
    expect([await agent.sessions({ userId: "ana" }), await agent.search("zebra", { userId: "ana" })]).toEqual([[], []]);
    await expect(agent.import(lines, copy)).rejects.toThrow("another fork or import");
    slow.go();
    const session = await imported;
    expect((await collect(session.export())).slice(1)).toEqual(lines.slice(1));
    expect((await store.checkpoint({ agent: "agent", ...copy })).seq).toBe(lines.length - 1);
    expect(await store.list({ agent: "agent", limit: 9 })).toMatchObject([{ key: copy }]);
    await expect(agent.import(lines, copy)).rejects.toThrow("exists already");
    expect((await agent.call("And now?", copy)).text).toBe("Again.");
  });

  test("an import that is cut short, or whose user is erased, leaves nothing", async () => {
    const { agent, storedBytes } = await setUp();
    const lines = await longExport();
    await expect(agent.import(lines.slice(0, -1), copy)).rejects.toMatchObject({ code: "invalid_input" });
    expect(await storedBytes()).toBe(0);
    const slow = pausing(lines);
    const imported = agent.import(slow.lines, copy);
    await slow.reached;
    await agent.eraseUser("ana");
    slow.go();
    await expect(imported).rejects.toMatchObject({ code: "conflict" });
    expect(await storedBytes()).toBe(0);
  });

  test("a worker deletes what a dead importer left", async () => {
    const { store, storedBytes } = await setUp();
    let held;
    const acquire = async (...args) => (held = await store.acquire(...args));
    const silent = { ...store, acquire, renew: async (leases) => leases.map(() => 0) };
    const importer = await react({ store: silent, model: scriptedModel([]), worker: false });
    const slow = pausing(await longExport());
    const imported = importer.import(slow.lines, copy);
    await slow.reached;
    expect(await storedBytes()).toBeGreaterThan(0);
    await store.renew([held], 0);
    await vi.waitFor(async () => expect(await storedBytes()).toBe(0), 30_000);
    slow.go();
    await expect(imported).rejects.toMatchObject({ code: "conflict" });
  });
});

test("a session with a stored image replays", async () => {
  const agent = await react({ model: scriptedModel(["Seen.", "Still there."]) });
  for (const input of [[photo], "And now?"]) await agent.call(input, ana);
  const lines = await collect(agent.session(ana).export());
  expect(lines.join()).toContain(photo.url);
  await assertReplay(lines, { model: scriptedModel([]) }, { harness: false });
});
