import { expect, test } from "vitest";
import { redact } from "./index.ts";

async function masked(content, settings?) {
  const caller = { userId: "ana", sessionId: "s1", auth: { roles: [] } };
  return (await redact(settings).onInput({ role: "user", content }, caller)).content;
}

test.each([
  ["邮箱ana.li+x@mail.example.com.cn。", "邮箱[email]。"],
  ["ａｎａ＠ｅｘａｍｐｌｅ．ｃｏｍ，谢谢", "[email]，谢谢"],
  ["13800138000@qq.com", "[email]"],
  ["手机13800138000，座机010-12345678或（0574）8765 4321", "手机[phone]，座机[phone]或[phone]"],
  ["１３８　００１３　８０００、+86 138-0013-8000、vx13800138000", "[phone]、[phone]、vx[phone]"],
  ["13800138000 13900139000", "[phone] [phone]"],
  ["1380 0138 000、1391-013-8000、138 001 38000、138  0013  8000", "[phone]、[phone]、[phone]、[phone]"],
  ["138 - 0013 - 8000", "[phone]"],
  ["+1 202-555-0143 2026, (202) 555-0143, +44 20 7946 0958.", "[phone] 2026, [phone], [phone]."],
  ["4111111111111111 4111-1111-1111-1111 3782 822463 10005", "[card] [card] [card]"],
  ["In 2026 4111 1111 1111 1111 123", "In 2026 [card] 123"],
  ["卡号6222 0212 3456 7890 128", "卡号[card]"],
  ["身份证11010519491231002X和110105 19491231 002ｘ", "身份证[chinaId]和[chinaId]"],
  [
    '{"a":"x\\nana@example.com","n":13800138000,"big":12345678901234567890}',
    '{"a":"x\\n[email]","n":"[phone]","big":12345678901234567890}',
  ],
])("%s is masked as %s", async (text, expected) => {
  expect(await masked(text)).toBe(expected);
});

test.each([
  "MSCU1234567 sails on 2026-03-14 08:30 for $1,900.00，共２箱。",
  "4111 1111 1111 1112 and 110105194912310021 fail their checks.",
  "At 1767063971004 or 1767063971, 0.13800138000 of 192.168.100.200 used lodash@4.17.21.",
  "Order SO13800138000, commit a13800138000f.",
  "Sizes 13 14 15 16 170 cost 15 200 300 400.",
])("%s is left alone", async (text) => {
  expect(await masked(text)).toBe(text);
});

test("kinds are chosen, and patterns added, as a RegExp or as text", async () => {
  const settings = {
    kinds: ["email"],
    patterns: { policy: /pol-\d+/i, staff: "工号：\\d+", pin: /(?<=PIN )\d+/, none: /z*/ },
  };
  expect(await masked("😀POL-７７ pol-8 工号：12 PIN 1234 13800138000 a@b.cn", settings)).toBe(
    "😀[policy] [policy] [staff] PIN [pin] 13800138000 [email]",
  );
  expect(() => redact({ kinds: ["ssn"], patterns: { x: "(" } })).toThrow(/kinds\[0\].*patterns\.x/s);
});

test("long text that nearly matches is read to its end", async () => {
  const runs = ["a", "1", "1 ", "a@", "a.", "+1("].map((unit) => unit.repeat(100_000));
  const text = `${runs.join(" @ ")} ${"b".repeat(100)}!`;
  expect(await masked(`${text} 13800138000`, { patterns: { slow: /(b+)+c/ } })).toBe(`${text} [phone]`);
});
