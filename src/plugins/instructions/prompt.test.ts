// What the default harness tells a model.
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { ana, harness } from "../../../test/agents.ts";
import { folder } from "../../../test/folder.ts";
import { callOf, said, tool } from "../../../test/plugged.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";

async function requestsOf(script, { files = {}, ...options } = {}) {
  const model = scriptedModel(script);
  await (await harness({ ...options, model, workspace: folder(files) })).call("Hello.", ana);
  return model.requests;
}

const skill = {
  "skills/pricing/SKILL.md": "---\ndescription: Prices.\n---\nAdd the fee.",
  "skills/pricing/fee.py": "",
};

test("it adds at most 900 tokens to a request", async () => {
  const [{ system, tools, messages }] = await requestsOf(["ok"]);
  const texts = [system, ...tools.map((each) => JSON.stringify(each)), ...messages.slice(0, -1).map((m) => m.content)];
  expect(texts.reduce((sum, text) => sum + countTokens(text), 0)).toBeLessThanOrEqual(900);
});

test("reference material is explained, unless nothing supplies any", async () => {
  expect((await requestsOf(["ok"]))[0].system).toContain("<reference>");
  expect((await requestsOf(["ok"], { clock: false, memory: false, compaction: false }))[0].system).toBe("");
});

test("notes are shown as already saved, and memory_save warns of passwords", async () => {
  const [request] = await requestsOf(["ok"], { files: { "users/ana/memory/2020-01-01.md": "- Raise rates by 4%." } });
  expect(said(request)).toMatch(/already saved.*\n- Raise rates/);
  expect(request.tools.find(({ name }) => name === "memory_save").description).toContain("passwords");
});

test("find_tools only names a tool that is in sight", async () => {
  const requests = await requestsOf([callOf("find_tools", { query: "read_file memory_get" }), "ok"]);
  expect(said(requests[1], "tool")).toMatch(/^\{"name":"memory_get".*\nAlready among your tools: read_file$/);
});

test("load_skill is offered only with skills, and speaks of execute only where that exists", async () => {
  expect(JSON.stringify((await requestsOf(["ok"]))[0])).not.toContain("load_skill");
  const result = async (shell) =>
    said((await requestsOf([callOf("load_skill", { name: "pricing" }), "ok"], { files: skill, shell }))[1], "tool");
  expect(await result(true)).toContain("For execute");
  expect(await result(false)).toMatch(/Add the fee.*fee\.py$/s);
});

test("after compactions in mid-turn, the skill is named and the task is marked as begun", async () => {
  const page = tool("page", ({ n }) => `Row ${n} of the rates. `.repeat(200), { effect: "read" });
  const pages = Array.from({ length: 8 }, (_, n) => callOf("page", { n }));
  const summarizer = scriptedModel(() => "Some pages.");
  const requests = await requestsOf([callOf("load_skill", { name: "pricing" }), ...pages, "ok"], {
    files: skill,
    tools: [page],
    memory: false,
    compaction: { model: summarizer, triggerTokens: 4000 },
  });
  expect(summarizer.requests.length).toBeGreaterThan(1);
  expect(said(requests.at(-1)).match(/Add the fee|Some pages|earlier: pricing|Hello|do not repeat/g)).toEqual([
    "Some pages",
    "earlier: pricing",
    "Hello",
    "do not repeat",
  ]);
});

test("a subagent is offered the others, and not itself", async () => {
  const agents = { clerk: { description: "Files." }, pilot: { description: "Steers." } };
  const script = [callOf("agent_spawn", { agent_id: "clerk", task: "File it." }), "Filed.", "ok"];
  const [parent, child] = await requestsOf(script, { subagents: { agents } });
  expect(parent.system.match(/clerk|pilot/g)).toEqual(["clerk", "pilot"]);
  expect(child.system.match(/clerk|pilot/g)).toEqual(["pilot"]);
});
