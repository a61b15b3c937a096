import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { clipTokens, estimateTokens, headTokens, linesWithin, messageTokens, tailTokens } from "./tokens.ts";

const file = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const hashes = Array.from({ length: 60 }, (_, n) => createHash("sha256").update(String(n)).digest());
const schema = {
  name: "query_vessel_schedule",
  description: "Look up a vessel's next voyage.",
  parameters: {
    type: "object",
    properties: { vessel: { type: "string" }, limit: { type: "integer", minimum: 1 }, mode: { enum: ["sea", "rail"] } },
    required: ["vessel"],
  },
};

test.each(
  Object.entries({
    "English prose":
      "The strike ended on Tuesday, but the terminal will need two weeks to clear its backlog. Shippers who can wait " +
      "should do so; those who can't may prefer to send urgent cargo by rail, although that costs nearly twice as much.",
    "a licence": file("../../LICENSE"),
    Chinese:
      "受台风影响，本周从深圳出发的航班全部推迟。请尽快通知相关客户，并说明新的预计到港时间。如果客户要求取消订单，先确认货物是否已经进入码头，再按照合同约定计算费用。",
    "traditional Chinese": "受颱風影響，本週從高雄出發的航班全部延後。請儘快通知相關客戶，並說明新的預計到港時間。",
    "mixed text":
      "调用 createHarnessAgent 时需要传入 model 参数，例如 DeepSeek 或 Qwen；默认超时为 120 秒，详见 docs/models.md。",
    code: file("./check.ts"),
    Markdown:
      "# Rates\n\n- **Reefer**: ask [the desk](https://example.com/desk)\n- `40HC`: see below\n\n| Port | Days |\n| --- | --- |\n| Ningbo | 28 |\n| Hamburg | 31 |\n\n> Prices exclude duty.\n",
    "a tool schema": JSON.stringify(schema),
    "indented JSON": JSON.stringify(schema, null, 2),
    numbers: hashes.map((hash) => `${hash.readUInt32BE()}, ${hash.readUInt16BE(4) / 100}, ${hash[6]}`).join("\n"),
    hex: hashes.map((hash) => hash.toString("hex")).join("\n"),
    base64: Buffer.concat(hashes).toString("base64"),
    "one letter repeated": "x".repeat(2000),
  }),
)("%s is estimated within 15 percent of o200k", (_, text) => {
  expect(Math.abs(estimateTokens(text) / countTokens(text) - 1)).toBeLessThanOrEqual(0.15);
});

test("cuts stay within their budget, and fall between characters", () => {
  const text = fc.string({ unit: fc.constantFrom("word ", "船", "🚢", "\n", "12", "{", " ", "é"), maxLength: 400 });
  fc.assert(
    fc.property(text, fc.integer({ min: 10, max: 200 }), (whole, budget) => {
      const cuts = [headTokens(whole, budget), tailTokens(whole, budget), clipTokens(whole, budget)];
      for (const cut of cuts) {
        expect(estimateTokens(cut)).toBeLessThanOrEqual(budget);
        expect(cut.isWellFormed()).toBe(true);
        if (estimateTokens(whole) <= budget) expect(cut).toBe(whole);
      }
      expect(whole.startsWith(cuts[0]) && whole.endsWith(cuts[1])).toBe(true);
    }),
    { seed: 1 },
  );
});

test("a cut uses most of its budget, even when the text changes script", () => {
  expect(estimateTokens(headTokens("word ".repeat(200) + "饕餮".repeat(5000), 300))).toBeGreaterThan(270);
});

test("lines are kept whole, from the first", () => {
  expect(linesWithin(["one two", "three four", "five six"], 7)).toEqual(["one two", "three four"]);
});

test("a message's calls and images count", () => {
  const call = { id: "1", name: "book", args: { note: "word ".repeat(100) } };
  expect(messageTokens({ role: "assistant", content: "", toolCalls: [call] })).toBeGreaterThan(90);
  expect(messageTokens({ role: "user", content: [{ type: "image", url: "https://example.com/a" }] })).toBeGreaterThan(
    500,
  );
});
