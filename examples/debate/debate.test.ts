import { expect, test } from "vitest";
import { root, shell } from "../../src/cli/belay.fixture.ts";

test("both sides speak, answer the chair's question, and stop at an empty line", async () => {
  const { code, stdout } = await shell(`"${root}node_modules/.bin/jiti" "${root}examples/debate/main.ts"`, {
    input: "What about winter?\n\n",
  });
  expect([code, stdout.match(/\b(sea|rail):/g)]).toEqual([0, ["sea:", "rail:", "sea:", "rail:"]]);
});
