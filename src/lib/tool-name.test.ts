import { expect, test } from "vitest";
import { safeToolName, toolNameFor, uniqueToolNameFor, usableName } from "./tool-name.ts";

test.each([
  ["get_rate-2", ["get_rate-2", "get_rate-2", "get_rate-2", "get_rate-2"]],
  ["Port  desk", ["Port__desk", "Port_desk", "Port_desk", "Port__desk"]],
  ["客服", ["__", "agent", expect.stringMatching(/^agent_[\w-]{8}$/), expect.stringMatching(/^u[\w-]{6}$/)]],
])("%s keeps the names that logs and rules know it by", (name, expected) => {
  expect([safeToolName(name), toolNameFor(name), uniqueToolNameFor(name), usableName(name)]).toEqual(expected);
});
