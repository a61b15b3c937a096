import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { createReActAgent } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test } from "vitest";
import { folder } from "../../../test/folder.ts";
import { lacksPostgres, startPostgres } from "../../../test/postgres.ts";
import { textOf } from "../../core/message.ts";
import { migrateStore } from "../migrate.ts";
import { open } from "../store.fixture.ts";

// format-1.db stands for the stores that users have, so it is never written again. It holds a file, and a session
// with a finished turn, a turn that waits for an approval, and a queued one.
function sample() {
  const path = join(folder(), "belay.db");
  copyFileSync(new URL("format-1.db", import.meta.url), path);
  return path;
}

async function expectToGoOn(location) {
  const { store } = await open(location);
  const file = await store.files.get({ agent: "agent", userId: "ana", area: "sample" }, "notes/船.md");
  expect(Buffer.from(file.data).toString()).toBe("Prefers 40-foot containers.");

  const book = {
    name: "book",
    description: "Book.",
    input: { type: "object" },
    approval: true,
    run: ({ ref }) => `booked ${ref}`,
  };
  const agent = await createReActAgent({ store, tools: [book], model: scriptedModel(["Booked.", "You are welcome."]) });
  onTestFinished(() => agent.close());
  expect(await agent.search("aurora", { userId: "ana" })).toMatchObject([{ text: "Where is MSC AURORA?" }]);
  const session = agent.session({ userId: "ana", sessionId: "s\0\ud800" });
  expect(await session.status()).toMatchObject({ state: "suspended", queued: 1 });
  const { turnId } = await session.submit("The same request again.", { requestId: "r1" });
  await session.respond((await session.pending())[0].id, { decision: "approve" });
  await session.wait(turnId);
  expect((await session.transcript()).map(({ content }) => textOf(content)).filter(Boolean)).toEqual([
    "Where is MSC AURORA?",
    "V-2609A 上海→鹿特丹",
    "It sails from 上海.",
    "Book it.",
    "booked B1",
    "Booked.",
    "Thanks.",
    "You are welcome.",
  ]);
}

test("a store of format 1 opens, and its turns go on", () => expectToGoOn(sample()));

test.skipIf(lacksPostgres)("a store of format 1 migrates to PostgreSQL, and its turns go on there", async () => {
  const server = await startPostgres();
  onTestFinished(server.stop);
  await migrateStore({ from: sample(), to: server.url });
  await expectToGoOn(server.url);
});
