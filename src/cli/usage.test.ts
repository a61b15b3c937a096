import { join } from "node:path";
import { expect, test } from "vitest";
import { openSqliteStore } from "../stores/sqlite/index.ts";
import { belay, folder } from "./belay.fixture.ts";

const CONFIG = `model: fake:fake
web: false
store: spend.db
quota: { user: ./plan.mjs }
`;
const NOTIFY = `notify: [{ url: "http://127.0.0.1:1/hook", secret: "$secret:UNSET", on: [agent_end] }]`;
const PLAN = 'export default ({ userId }) => (userId === "张三" ? { per: "month", tokens: 100 } : undefined);';

async function project(config: string) {
  const cwd = folder({ "belay.yaml": config, "plan.mjs": PLAN });
  const store = await openSqliteStore(join(cwd, "spend.db"));
  const usage = { inputTokens: 1200, outputTokens: 30, cachedTokens: 0, reasoningTokens: 0, costUsd: 0.25 };
  const call = (userId, id) => ({ id: String(id), at: Date.now(), userId, tenant: "acme", model: "m", usage });
  await store.usage.add("agent", ['=HYPERLINK("x"),y', "张三", "张三"].map(call));
  await store.close();
  return { cwd };
}

test("usage prints a table, or CSV in which a user's name stays text, and needs no secret", async () => {
  const place = await project(CONFIG + NOTIFY);
  const table = await belay(["usage", "--by", "tenant"], place);
  expect(table.stdout).toMatch(/^TENANT +CALLS .* COST\nacme +3 +3,600 +0 +90 +0 +\$0\.7500\n$/);
  expect((await belay(["usage", "--by", "user", "--csv"], place)).stdout.split("\n")).toEqual([
    "\ufeffuserId,calls,inputTokens,cachedTokens,outputTokens,reasoningTokens,costUsd",
    `"'=HYPERLINK(""x""),y",1,1200,0,30,0,0.25`,
    "张三,2,2400,0,60,0,0.5",
    "",
  ]);
  expect(await belay(["usage", "--by", "users"], place)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/mean user/),
  });
});

test("a module in belay.yaml gives the quota", async () => {
  const { code, stderr } = await belay(["run", "Hello.", "--user", "张三"], await project(CONFIG));
  expect([code, stderr]).toEqual([1, expect.stringContaining("quota of 100 tokens a month is used up")]);
});
