import { expect, test } from "vitest";
import { ana, harness, keptLog } from "../../../test/agents.ts";
import { mockProvider } from "../../../test/mock-provider.ts";
import { calling, image, result, user } from "../ask.fixture.ts";
import { alternateRoles } from "./alternate-roles.ts";

const error = { message: "Conversation roles must alternate user/assistant/user/assistant/..." };

test.each([400, 500])("a template that refuses two user messages in a row with %i gets one", async (status) => {
  const { model, requests } = await mockProvider(({ messages }) =>
    messages.some(({ role }, index) => role === messages[index - 1]?.role) ? { status, error } : "Hi.",
  );
  const logger = keptLog();
  const agent = await harness({ model, logger, retry: { attempts: 1 } });
  await Promise.all([agent.call("Hello.", ana), agent.call("Hello.")]);
  await agent.call("Again.", ana);
  expect(requests.at(-1).messages.slice(1)).toEqual([
    { role: "user", content: expect.stringMatching(/Today is .*\n\nHello\.$/s) },
    { role: "assistant", content: "Hi." },
    { role: "user", content: "Again." },
  ]);
  expect(logger.lines).toContainEqual(expect.stringContaining("roles to alternate"));
});

test("a server that refuses joined messages too is asked only twice", async () => {
  const { model, requests } = await mockProvider(() => ({ status: 400, error }));
  await expect((await harness({ model })).call("Hello.")).rejects.toThrow(/must alternate/);
  expect(requests).toHaveLength(2);
});

test("speakers, images, calls and results are kept", () => {
  const history = [user("A", { name: "ana" }), user([image]), calling("1", "2"), result("1", "x"), result("2", "y")];
  expect(alternateRoles([...history, user("B")])).toEqual([
    user([{ type: "text", text: "ana: A" }, image]),
    ...history.slice(2),
    { role: "assistant", content: "Noted." },
    user("B"),
  ]);
});
