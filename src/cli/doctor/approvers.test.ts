import { expect, test } from "vitest";
import { folder } from "../belay.fixture.ts";
import { loadConfig } from "../config/load.ts";
import { checkApprovers } from "./approvers.ts";

const files = {
  "tools.mjs": 'export default [{ name: "refund", description: "", input: {}, approval: { by: ["manager"] } }]',
  "who.mjs": 'export default () => ({ userId: "cy" })',
};

function load(auth) {
  const home = folder({ "belay.yaml": `model: fake:fake\ntools: tools.mjs\nauth: ${auth}`, ...files });
  return loadConfig({ words: [], values: { config: home }, switches: new Set() }, "serve", {});
}

test.each([
  ["{ apiKeys: [{ key: ana-key, user: ana, roles: [clerk], tenant: acme }] }", "warn"],
  ["{ apiKeys: [{ key: li-key, user: li, roles: [manager] }] }", "ok"],
  ["{ authenticate: who.mjs }", "ok"],
])("with the auth %s, the check of a tool that needs a manager is %s", async (auth, status) => {
  const config = await load(auth);
  const statuses = [];
  checkApprovers(config.agents[0], config, (each) => statuses.push(each));
  expect(statuses).toEqual([status]);
});

test("auth.authenticate names a module, and a missing one is a fault", async () => {
  expect((await load("{ authenticate: who.mjs }")).auth.authenticate()).toEqual({ userId: "cy" });
  await expect(load("{ authenticate: gone.mjs }")).rejects.toThrow(/auth\.authenticate names .*gone\.mjs/);
});
