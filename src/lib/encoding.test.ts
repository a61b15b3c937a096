import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { decodeText, detectFormat, encodeText, isBinary } from "./encoding.ts";

const chinese = "# 规则\r\n报价一律使用USD，并写明船名。\n";

test.each([
  ["utf-8", false, `${chinese}🚢`],
  ["utf-8", true, chinese],
  ["utf-8", false, ""],
  ["utf-16le", true, `${chinese}🚢`],
  ["utf-16be", true, chinese],
  ["utf-16le", false, chinese],
  ["utf-16be", false, chinese],
  ["utf-16le", false, "Be exact."],
  ["utf-16be", false, "Be exact."],
  ["utf-16le", false, "请署名为灯塔。"],
  ["gb18030", false, chinese],
  ["gb18030", false, "上海"],
  ["gb18030", false, "請用繁體中文回答🚢"],
  ["gb18030", false, `${"ascii\n".repeat(20_000)}上海港`],
  ["windows-1252", false, "Müller zahlt für Behälter"],
  ["windows-1252", false, "café – “5 €”"],
])("%s (BOM: %s) is read and written back, case %#", async (encoding, bom, text) => {
  const bytes = iconv.encode((bom ? "\ufeff" : "") + text, encoding);
  expect(await decodeText(bytes)).toEqual({ text, encoding, bom });
  expect(Buffer.from(await encodeText(text, { encoding, bom })).equals(bytes)).toBe(true);
  expect(isBinary(bytes)).toBe(false);
});

test("a damaged byte, or a cut through a character, does not change the encoding", async () => {
  expect((await decodeText(Buffer.concat([Buffer.from("上海港"), Buffer.of(0xff)]))).text).toBe("上海港\ufffd");
  expect((await detectFormat(Buffer.from("ab上").subarray(0, 4), true)).encoding).toBe("utf-8");
  expect((await detectFormat(iconv.encode("上海港", "gbk").subarray(0, 5), true)).encoding).toBe("gb18030");
});

test("a stray NUL does not make UTF-8 read as UTF-16", async () => {
  expect((await decodeText(Buffer.from("ships from\0ningbo on friday "))).encoding).toBe("utf-8");
});

test("Latin-1 refuses what it cannot hold", async () => {
  await expect(encodeText("上海", { encoding: "windows-1252", bom: false })).rejects.toThrow(/Latin-1/);
});

test("bytes that are no text are binary", () => {
  const samples = [
    Buffer.alloc(64),
    Buffer.from(Array.from({ length: 256 }, (_, n) => n)),
    Buffer.from("\x7fELF\x02\x01\x01\0\0\0"),
  ];
  expect(samples.map(isBinary)).toEqual([true, true, true]);
});
