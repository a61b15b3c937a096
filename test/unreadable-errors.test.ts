import { BelayError } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { describe, expect, test } from "vitest";
import { call, react, tool } from "./agents.ts";

function refuse() {
  throw new Error("unreadable");
}

function revokedProxy() {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  return proxy;
}

describe.each([
  ["a message that throws", () => Object.defineProperty(new Error(), "message", { get: refuse })],
  ["a message that is no text", () => Object.assign(new Error(), { message: { toString: refuse } })],
  ["a toString that throws", () => Object.assign(() => {}, { toString: refuse })],
  [
    "a BelayError's message that throws",
    () => Object.defineProperty(new BelayError("forbidden", ""), "message", { get: refuse }),
  ],
  [
    "a BelayError's code that throws",
    () => Object.defineProperty(new BelayError("forbidden", ""), "code", { get: refuse }),
  ],
  ["a revoked proxy", revokedProxy],
])("an error with %s", (_, makeError) => {
  function fail() {
    throw makeError();
  }

  async function statusOf(options) {
    const session = (await react(options)).session();
    await session.submit("Go.");
    for await (const event of session.events()) if (event.type === "agent_end") return event.status;
  }

  test("is a result, if a tool throws it", async () => {
    const model = scriptedModel([call("fail"), "Done."]);
    expect(await statusOf({ model, tools: [tool("fail", fail)] })).toBe("completed");
  });

  test("fails the turn, if a model or a middleware throws it", async () => {
    expect(await statusOf({ model: { id: "broken", generate: fail } })).toBe("failed");
    expect(await statusOf({ model: "fake:fake", middleware: [{ onReasoning: fail }] })).toBe("failed");
  });
});
