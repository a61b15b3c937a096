// Text deltas that reach the caller for each second of CPU, against the hand-written loop.
import assert from "node:assert/strict";
import { createReActAgent } from "belay-harness";
import { baselineTurn, cpuMs, medians, startMock } from "../kit/index.mjs";

const DELTAS = 5000;
const TURNS = 6;

export default async function () {
  const mock = await startMock();
  const model = mock.model({ deltas: DELTAS });
  const agent = await createReActAgent({ model });
  const perSecond = (turn) => async () => {
    let seen = 0;
    const ms = await cpuMs(async () => {
      for (let done = 0; done < TURNS; done++) await turn(() => seen++);
    });
    assert.equal(seen, DELTAS * TURNS);
    return (seen / ms) * 1000;
  };
  const { baseline, belay } = await medians({
    baseline: perSecond((onText) => baselineTurn(model, [{ role: "user", content: "Go." }], { onText })),
    belay: perSecond(async (onText) => {
      for await (const event of agent.streamEvents("Go.")) if (event.type === "text_delta") onText();
    }),
  });
  await agent.close();
  mock.close();
  const detail = `${Math.round(belay)} against ${Math.round(baseline)}`;
  return [{ name: "Text deltas per CPU-second", value: belay / baseline, unit: "× baseline", atLeast: 0.7, detail }];
}
