import { ModelError } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, call, PIXEL, react, said, tool } from "../../../test/agents.ts";

const refusal = (words) => new ModelError("fatal", words, { status: 400 });
const moderated = refusal("Input data may contain inappropriate content. (data_inspection_failed)");

test.each([
  ["moderated text", "POISON", "POISON", moderated],
  ["a moderated tool result", "Fetch.", "POISON", refusal("Content Exists Risk")],
  ["a text that is too long", "POISON ".repeat(999), "POISON", new ModelError("overflow", "prompt is too long")],
  ["an image refused in unknown words", [{ type: "image", url: PIXEL }], "base64", refusal("Could not process.")],
])("%s fails its own turn and not the next", async (_, input, mark, error) => {
  const model = scriptedModel((request) => {
    if (JSON.stringify(request.messages).includes(mark)) return error;
    return said(request).at(-1) === "Fetch." ? call("fetch") : "ok";
  });
  const agent = await react({ model, tools: [tool("fetch", () => "POISON")] });
  await agent.call("First.", ana);
  await expect(agent.call(input, ana)).rejects.toMatchObject({ code: "model_error" });
  expect((await agent.call("Next.", ana)).text).toBe("ok");
  expect(said(model.requests.at(-1)).join("|")).toMatch(/^First\.\|ok\|.*left out.*\|Next\.$/i);
  expect(JSON.stringify(await agent.session(ana).transcript())).toContain(mark);
});

test("a refusal that is not about the content drops nothing", async () => {
  const model = scriptedModel([refusal("Unknown model."), refusal("Unknown model."), "ok"]);
  const agent = await react({ model });
  for (const input of ["One.", "Two."]) await expect(agent.call(input, ana)).rejects.toThrow(/Unknown model/);
  await agent.call("Three.", ana);
  expect(said(model.requests[2])).toEqual(["One.", "Two.", "Three."]);
});

test("a provider that refuses everything is asked only once more", async () => {
  const model = scriptedModel(() => moderated);
  const agent = await react({ model });
  for (const input of ["One.", "Two."]) await expect(agent.call(input, ana)).rejects.toThrow(/inappropriate/);
  expect(model.requests).toHaveLength(3);
});
