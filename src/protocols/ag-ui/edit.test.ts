import { HttpAgent } from "@ag-ui/client";
import { expect, test } from "vitest";
import { redact } from "../../plugins/redact/index.ts";
import { serve, texts } from "../serve.fixture.ts";

test("a known id with other words is an edit, however far back, and nothing else is", async () => {
  let count = 0;
  const { url, session } = await serve("ReAct", () => `answer ${++count}`, { middleware: [redact()] });
  async function run(history, id, content) {
    const client = new HttpAgent({
      url: `${url}/v1/agents/support/agui`,
      threadId: "s1",
      headers: { authorization: "Bearer ana" },
      initialMessages: [...history, { id, role: "user", content }],
    });
    await client.runAgent();
    return client.messages;
  }
  const spoken = async () => texts(await session("s1").transcript());
  const start = await run([], "m1", "Call 13800138000.");
  for (let turn = 2; turn <= 20; turn++) await run(start, `m${turn}`, `Item ${turn}?`);
  expect((await run([], "m1", "Call 13800138000.")).at(-1).content).toBe("answer 1");
  expect(await spoken()).toHaveLength(40);
  await run(start, "m2", "Why?");
  expect((await spoken()).slice(1)).toEqual(["answer 1", "Why?", "answer 21"]);
  await run(start, "m2", "How?");
  expect((await spoken()).slice(1)).toEqual(["answer 1", "How?", "answer 22"]);
});
