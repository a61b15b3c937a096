import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { root, shell } from "../../src/cli/belay.fixture.ts";
import { call, calls, firstInput, gate, said } from "../../test/agents.ts";
import { folder } from "../../test/folder.ts";
import { createResearcher } from "./researcher.ts";

test("the scouts work at once, and the lead hears from each", async () => {
  const ports = ["Rotterdam", "Hamburg", "Antwerp"];
  const together = gate();
  let scouts = 0;
  const model = scriptedModel(async (request) => {
    const results = said(request, "tool");
    if (results.length) return results.join("\n");
    if (!request.system.includes("Look the port up"))
      return calls(...ports.map((task) => call("agent_spawn", { agent_id: "scout", task })));
    if (++scouts === ports.length) together.open();
    await together.opened;
    return call("port_report", { port: firstInput(request) });
  });
  const agent = await createResearcher(model, folder());
  expect((await agent.call("Which port?")).text).toMatch(/1900.*1850.*1980/s);
  await agent.close();
});

test("the script runs with no key", async () => {
  const { code, stdout } = await shell(`"${root}node_modules/.bin/jiti" "${root}examples/research/main.ts"`);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/completed\n$/)]);
});
