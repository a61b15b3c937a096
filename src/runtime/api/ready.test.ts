import { createReActAgent } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test } from "vitest";
import { createMemoryStore } from "../../stores/memory/index.ts";

test("an agent is not ready while its store is full, and a store need not say", async () => {
  const store = createMemoryStore();
  const agent = await createReActAgent({ model: scriptedModel([]), store });
  onTestFinished(() => agent.close());
  const answers = [];
  for (const isFull of [async () => true, async () => false, undefined]) {
    store.isFull = isFull;
    answers.push(await agent.ready());
  }
  expect(answers).toEqual([false, true, true]);
});
