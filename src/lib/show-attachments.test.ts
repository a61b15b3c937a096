import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, harness, PIXEL } from "../../test/agents.ts";

const base64 = PIXEL.split(",")[1];

test.each([
  ["no media type", `data:;base64,${base64}`],
  ["a general media type", `data:application/octet-stream;base64,${base64}`],
  ["a path", "photo"],
])("an image that is attached with %s is shown as an image", async (_, url) => {
  const model = scriptedModel(["Seen."]);
  const agent = await harness({ model, memory: false });
  await agent.workspace(ana).write("photo", Buffer.from(base64, "base64"));
  await agent.call([{ type: "file", name: "photo", url }], ana);
  expect(model.requests[0].messages.flatMap(({ content }) => content)).toContainEqual({ type: "image", url: PIXEL });
});
