import fc from "fast-check";
import { expect, test } from "vitest";
import { TOOL_NAME } from "../core/tool.ts";
import { usableName } from "./tool-name.ts";
import { parseToolsFile } from "./tools-file.ts";

test("comments, trailing commas, notes and odd case are read", async () => {
  const text = `\ufeff{ // why
    "// note": "x", "Deny": ["execute", "// old",], "allow": "a, b", "theme": 1,
    "mcp_servers": { "// off": 1, "port": { "url": "https://a.test//b", "env": { "// key": "" } } },
  }`;
  expect(await parseToolsFile(text)).toEqual({
    allow: ["a", "b"],
    deny: ["execute"],
    mcpServers: { port: { url: "https://a.test//b", env: {} } },
    ignored: ["theme"],
  });
});

test.each(["", " \n// nothing\n", '{"deny": null}'])("%j filters nothing", async (text) => {
  expect(await parseToolsFile(text)).toMatchObject({ allow: [], deny: [] });
});

test.each([
  ['{"deny": [', /^tools\.json, line 1, column 11: it is not valid JSON/],
  ['{\r\n"deny": [“execute”]}', /line 2, column 10: text must be in straight double quotes/],
  ['{"denny": ["execute"]}', /did you mean "deny"/],
  ['{"denyList": ["execute"]}', /did you mean "deny"/],
  ['{"deny": ["a"],\n"deny": []}', /line 2.*appears twice/],
  ['{"deny": [1]}', /list of tool names/],
  ['{"deny": ["execute(rm *)"]}', /belongs in permissions/],
  ['{"mcpServers": []}', /must be an object/],
  ['["execute"]', /must be an object/],
  ["[".repeat(100_000), /nested too deeply/],
])("a broken file is refused (%#)", (text, message) => expect(parseToolsFile(text)).rejects.toThrow(message));

test("an error quotes no value", async () => {
  const error = await parseToolsFile('{"env": {"KEY": sk-live-1234}}').catch((thrown) => thrown);
  expect(error.code).toBe("invalid_config");
  expect(error.message).not.toContain("sk-live");
});

test("any name becomes one that providers accept", () => {
  const names = fc.string({ unit: "binary", minLength: 1, maxLength: 200 });
  fc.assert(
    fc.property(names, (name) => TOOL_NAME.test(usableName(name))),
    { seed: 5 },
  );
  expect(usableName("高德")).not.toBe(usableName("百度"));
  expect(usableName(`${"a".repeat(70)}1`)).not.toBe(usableName(`${"a".repeat(70)}2`));
});
