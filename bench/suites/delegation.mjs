// Children that wait on the model wait together.
import assert from "node:assert/strict";
import { join } from "node:path";
import { createHarnessAgent } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { medians, scratchFolder, startMock, wallMs } from "../kit/index.mjs";

export default async function () {
  const mock = await startMock();
  const spawn = { name: "agent_spawn", args: { agent_id: "scout", task: "Look." } };
  const lead = scriptedModel(({ messages }) =>
    messages.at(-1).role === "tool" ? "Done." : { toolCalls: Array(Number(messages.at(-1).content)).fill(spawn) },
  );
  const agent = await createHarnessAgent({
    model: lead,
    store: join(scratchFolder(), "belay.db"),
    workspace: scratchFolder(),
    subagents: { agents: { scout: { description: "Looks.", model: mock.model({ delayMs: 200 }) } } },
  });
  const turnWith = (children) => async () => {
    const ms = await wallMs(() => agent.call(String(children)));
    assert.equal((await mock.stats()).requests, children);
    return ms;
  };
  const { one, eight } = await medians({ one: turnWith(1), eight: turnWith(8) });
  await agent.close();
  mock.close();
  const detail = `${eight.toFixed(0)} ms against ${one.toFixed(0)} ms`;
  return [{ name: "8 children that each wait 200 ms", value: eight / one, unit: "× one child", atMost: 1.3, detail }];
}
