import { expect, onTestFinished, test } from "vitest";
import { deltaFrame, mockProvider } from "../../test/mock-provider.ts";
import { createReActAgent } from "../index.ts";

const PIXEL =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const input = { type: "object", properties: { vessel: { type: "string" } }, required: ["vessel"] };
const look = { name: "look", description: "Looks.", input, effect: "read", run: ({ vessel }) => `${vessel} is at sea` };
const lookUp = { name: "look", args: { vessel: "A" } };

async function agentOn(model) {
  const agent = await createReActAgent({ model, tools: [look], retry: { attempts: 1 } });
  onTestFinished(() => agent.close());
  return agent;
}

test("the fake model runs the whole loop", async () => {
  const reply = await (await agentOn("fake:fake")).call("Where is MSC AURORA?");
  expect(reply.text).toMatch(/not a real model.*MSC AURORA is at sea/);
});

test("a fallback in mid-turn gets the history in its own terms, and the first model its reasoning after", async () => {
  const first = await mockProvider([{ thinking: "Private.", calls: [lookUp] }, { status: 503 }, "Welcome."]);
  const spare = await mockProvider(["At sea."], { provider: "mistral" });
  const agent = await agentOn([first.model, spare.model]);
  const { text, sessionId } = await agent.call("Where?");
  await agent.call("Thanks.", { sessionId });
  expect([text, spare.requests[0].messages[2].tool_call_id.length]).toEqual(["At sea.", 9]);
  expect(JSON.stringify(spare.requests)).not.toContain("Private.");
  expect(first.requests[2].messages[1].reasoning_content).toBe("Private.");
});

test("Claude's signed thinking is sent back within its epoch, and not in the next", async () => {
  const thinking = { type: "thinking", thinking: "", signature: "SIGNED" };
  const raw = [JSON.stringify({ content: [thinking, { type: "text", text: "Hi." }], stop_reason: "end_turn" })];
  const mock = await mockProvider(() => ({ raw }), { provider: "anthropic" });
  const agent = await agentOn(mock.model);
  const { sessionId } = await agent.call("One.");
  await agent.call("Two.", { sessionId });
  await agent.with({ instructions: "Be brief." }).call("Three.", { sessionId });
  expect(mock.requests.map((request) => JSON.stringify(request).includes("SIGNED"))).toEqual([false, true, false]);
});

test("a model without vision still answers", async () => {
  const mock = await mockProvider([{ status: 400, error: { message: "unknown variant `image_url`" } }, "Blind."]);
  expect((await (await agentOn(mock.model)).call([{ type: "image", url: PIXEL }])).text).toBe("Blind.");
  expect(mock.requests.map((request) => JSON.stringify(request).includes(PIXEL))).toEqual([true, false]);
});

test("a call that was cut short is not run, and goes back with empty arguments", async () => {
  const cut = { tool_calls: [{ index: 0, id: "x", function: { name: "look", arguments: '{"vessel":"A' } }] };
  const mock = await mockProvider([{ raw: [deltaFrame(cut, "length")] }, "Sorry."]);
  await (await agentOn(mock.model)).call("Where?");
  const [, asked, answered] = mock.requests[1].messages;
  expect([asked.tool_calls[0].function.arguments, answered.content]).toEqual(["{}", expect.stringMatching(/^Error/)]);
});
