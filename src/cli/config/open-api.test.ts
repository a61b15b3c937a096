import { join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../../../test/folder.ts";
import { loadConfig } from "./load.ts";

test("an OpenAPI server's spec and headers module are found from the file's folder", async () => {
  const home = folder({
    "belay.yaml": "openApi: { servers: { yard: { spec: yard.yaml, headers: ./headers.mjs } } }",
    "headers.mjs": 'export default (ctx) => ({ "X-User": ctx.userId });',
  });
  const { agents } = await loadConfig({ words: [], values: { config: home }, switches: new Set() }, "bill", {});
  const { spec, headers } = agents[0].openApi.servers.yard;
  expect([spec, headers({ userId: "ana" })]).toEqual([join(home, "yard.yaml"), { "X-User": "ana" }]);
});
