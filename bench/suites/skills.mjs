// The time from `call` to the model's request, with 1,000 skills against 10.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createHarnessAgent } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { clock, medians, scratchFolder } from "../kit/index.mjs";

const TURNS_A_SAMPLE = 100;

async function agentWith(count) {
  const workspace = scratchFolder();
  function writeSkill(index, description) {
    const folder = join(workspace, "skills", `lane-${index}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, "SKILL.md"),
      `---\nname: lane-${index}\ndescription: ${description}\n---\n${"A step.\n".repeat(200)}`,
    );
  }
  for (let index = 0; index < count; index++)
    writeSkill(index, `Quote and book freight on lane ${index}, with its surcharges.`);

  let asked;
  const model = scriptedModel((request) => {
    asked = { at: clock(), system: request.system };
    return "Done.";
  });
  const agent = await createHarnessAgent({ model, workspace, store: "memory" });
  async function startMs() {
    const before = clock();
    await agent.call("Go.", { userId: "ana" });
    model.requests.length = 0;
    return asked.at - before;
  }

  return {
    // The mean, so that the occasional look at every file is counted.
    async sample() {
      let total = 0;
      for (let turn = 0; turn < TURNS_A_SAMPLE; turn++) total += await startMs();
      return total / TURNS_A_SAMPLE;
    },
    async finish() {
      writeSkill(0, "Just edited.");
      await startMs();
      assert.match(asked.system, /Just edited/, "an edit must show at the next turn");
      await agent.close();
    },
  };
}

export default async function () {
  const [few, many] = [await agentWith(10), await agentWith(1000)];
  const ms = await medians({ few: few.sample, many: many.sample });
  await Promise.all([few.finish(), many.finish()]);
  return [
    {
      name: "A turn's start with 1,000 skills",
      value: ms.many / ms.few,
      unit: "× with 10",
      atMost: 3,
      detail: `${ms.many.toFixed(2)} ms against ${ms.few.toFixed(2)} ms`,
    },
  ];
}
