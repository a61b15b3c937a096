import { expect, test } from "vitest";
import { completionOf, createCompleter } from "./completion.ts";

test("Tab completes commands, and paths step by step or by a part of their name", async () => {
  const paths = ["src/rates.ts", "src/rates.test.ts", "docs/运价 表.md", "bad\x1b[2J.txt"];
  const completer = createCompleter(
    ["/mode", "/model", "/undo"],
    () => ({ glob: async () => paths }),
    () => {},
  );
  async function tab(text) {
    completer.suggest(text);
    await completer.ready();
    return completionOf(completer.suggest(text));
  }
  const expected = {
    "/u": "/undo ",
    "/m": "/mode",
    "/mode": undefined,
    "see @s": "@src/",
    "see @src/": "@src/rates.t",
    "see @RATES.TS": "@src/rates.ts ",
    "看@运价": '@"docs/运价 表.md" ',
    "ana@s": undefined,
    "@bad": undefined,
  };
  for (const [text, completed] of Object.entries(expected)) expect([text, await tab(text)]).toEqual([text, completed]);
});
