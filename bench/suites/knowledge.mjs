// How a turn's start grows with the number of files in knowledge/, and what is read when one of them changes.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createHarnessAgent } from "belay-harness";
import { workspace } from "belay-harness/plugins";
import { medians, scratchFolder, wallMs } from "../kit/index.mjs";

const TURNS_A_SAMPLE = 20;
const model = { id: "bench", generate: async () => ({ text: "Done." }) };

/** The usual workspace, which also notes the path of each shared file that is read. */
function watchedWorkspace(folder, reads) {
  const plugin = workspace({ workspace: folder });
  function open(caller) {
    const opened = plugin.workspace(caller);
    const watched = (method) => (path, range) => {
      reads.add(path);
      return opened.shared[method](path, range);
    };
    return { ...opened, shared: { ...opened.shared, read: watched("read"), readBytes: watched("readBytes") } };
  }
  return { ...plugin, workspace: open };
}

async function withArticles(count) {
  const folder = scratchFolder();
  const write = (n, text) => writeFileSync(join(folder, "knowledge", `${n}.md`), `# Crane ${n}\n\n${text}`);
  mkdirSync(join(folder, "knowledge"));
  for (let n = 0; n < count; n++) write(n, `The crane was painted in week ${n}.`);
  const reads = new Set();
  const store = join(scratchFolder(), "belay.db");
  const agent = await createHarnessAgent({ model, store, memory: false, plugins: [watchedWorkspace(folder, reads)] });
  await agent.maintain();
  async function turns() {
    for (let turn = 0; turn < TURNS_A_SAMPLE; turn++) await agent.call("Hello.", { userId: "ana" });
  }
  return { agent, write, reads, time: async () => (await wallMs(turns)) / TURNS_A_SAMPLE };
}

export default async function () {
  const [few, many] = [await withArticles(10), await withArticles(10_000)];
  const ms = await medians({ few: few.time, many: many.time });

  many.reads.clear();
  many.write(7, "The crane was struck by lightning.");
  const session = many.agent.session({ userId: "ana", sessionId: "search" });
  const { turnId } = await session.run("knowledge_search", { query: "lightning" });
  assert.deepEqual((await session.wait(turnId)).sources, [{ path: "knowledge/7.md" }]);
  await Promise.all([few.agent.close(), many.agent.close()]);
  return [
    {
      name: "A turn of one step, with 10,000 files in knowledge/",
      value: ms.many / ms.few,
      unit: "× 10 files",
      atMost: 1.5,
      detail: `${ms.many.toFixed(1)} ms against ${ms.few.toFixed(1)} ms`,
    },
    { name: "Read after one of 10,000 files has changed", value: many.reads.size, unit: "files", atMost: 1 },
  ];
}
