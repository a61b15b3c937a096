// CPU for one step of the default harness, against the bare engine on the same store.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createHarnessAgent, createReActAgent } from "belay-harness";
import { cpuMs, lookup, medians, scratchFolder, startMock } from "../kit/index.mjs";

const CALLS_A_SAMPLE = 300;

function livedInWorkspace() {
  const root = scratchFolder();
  mkdirSync(join(root, "users/ana"), { recursive: true });
  writeFileSync(join(root, "AGENTS.md"), "Quote every rate in US dollars, and name the vessel.\n".repeat(20));
  writeFileSync(join(root, "users/ana/MEMORY.md"), "- Ships reefer containers from Ningbo.\n".repeat(20));
  return root;
}

async function measure(mock, steps, atMost) {
  const turns = Math.round(CALLS_A_SAMPLE / (steps + 1));
  const options = () => ({
    model: mock.model({ steps }),
    tools: [lookup],
    maxIters: steps + 1,
    store: join(scratchFolder(), "belay.db"),
  });
  const bare = await createReActAgent(options());
  const harness = await createHarnessAgent({ ...options(), workspace: livedInWorkspace() });
  const perStep = (agent) => async () => {
    const ms = await cpuMs(async () => {
      for (let done = 0; done < turns; done++) await agent.call("Go.", { userId: "ana" });
    });
    const { requests } = await mock.stats();
    assert.equal(requests, turns * (steps + 1));
    return ms / requests;
  };
  const ms = await medians({ bare: perStep(bare), harness: perStep(harness) });
  await Promise.all([bare.close(), harness.close()]);
  return {
    name: `Harness CPU per step, turns of ${steps} tool calls`,
    value: ms.harness / ms.bare,
    unit: "× bare engine",
    atMost,
    detail: `${ms.harness.toFixed(2)} ms against ${ms.bare.toFixed(2)} ms`,
  };
}

export default async function () {
  const mock = await startMock();
  // The short turn shows what is paid once a turn: reading the workspace, and starting a session's first epoch.
  const rows = [await measure(mock, 50, 1.3), await measure(mock, 3)];
  mock.close();
  return rows;
}
