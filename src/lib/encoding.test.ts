import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { decodeText, detectEncoding, encodeText, isBinary } from "./encoding.ts";

const chinese = "# 规则\r\n报价一律使用USD，并写明船名。\n";
const code = "export const rateFor = (port) => rates.get(port) ?? defaultRate;\n".repeat(50);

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
  ["gb18030", false, chinese],
  ["gb18030", true, chinese],
  ["gb18030", false, "上海"],
  ["gb18030", false, "请用中文回答"],
  ["gb18030", false, "港口,运费\n上海,100\n"],
  ["gb18030", false, "name: 客服\nmodel: x"],
  ["gb18030", false, "請用繁體中文回答🚢"],
  ["gb18030", false, `${"ascii\n".repeat(20_000)}上海港`],
  ["gb18030", false, `订单号,是否付款\r\n${"1001,是\r\n1002,否\r\n".repeat(100)}`],
  ["big5", false, "請用繁體中文回答"],
  ["big5", false, "高雄港"],
  ["gb18030", false, `${code}// 李四\n${code}`],
  ["gb18030", false, `${code.repeat(100)}// 密码\n`],
  ["gb18030", false, `/* ${"★".repeat(30)} */\n${chinese}`],
  ["gb18030", false, "| 知识 | [知识库](docs/knowledge.md) |\n"],
  ["gb18030", false, `${code}// 计算运费，单位为美元\n${code}`],
  ["windows-1252", false, `${code}// Größe der Behälter\n${code}`],
  ["shift_jis", false, "横浜の港に船が着きました。"],
  ["shift_jis", false, "東京港"],
  ["windows-1252", false, "naïve café"],
  ["windows-1252", false, "Zürich,100\nMálaga,200\n"],
  ["windows-1252", false, "Müller zahlt für Behälter"],
  ["windows-1252", false, "café – “5 €”"],
])("%s (BOM: %s) is read and written back, case %#", async (encoding, bom, text) => {
  const saved = (bom ? "\ufeff" : "") + text;
  const bytes = iconv.encode(saved, encoding);
  expect(await decodeText(bytes)).toEqual({ text, encoding });
  expect((await encodeText(saved, encoding)).equals(bytes)).toBe(true);
  expect(await isBinary(bytes)).toBe(false);
});

test("a damaged byte, or a cut through a character, does not change the encoding", async () => {
  expect((await decodeText(Buffer.concat([Buffer.from("上海港"), Buffer.of(0xff)]))).text).toBe("上海港\ufffd");
  const damaged = Buffer.concat([Buffer.from(chinese), Buffer.of(0xff), Buffer.from(chinese)]);
  expect((await decodeText(damaged)).text).toBe(`${chinese}\ufffd${chinese}`);
  expect(await detectEncoding(Buffer.from("ab上海").subarray(0, 7))).toBe("utf-8");
  expect(await detectEncoding(iconv.encode("上海港", "gbk").subarray(0, 5))).toBe("gb18030");
});

test("a damaged byte far into a GBK log does not change the encoding", async () => {
  const log = iconv.encode(chinese.repeat(500), "gbk");
  expect(await detectEncoding(Buffer.concat([log, Buffer.of(0xff), log]))).toBe("gb18030");
});

test.each(["ships from\0ningbo on friday ", "./port.ts\0./rate.ts\0", "./主键.ts\0./上海.ts\0./金额.ts\0".repeat(5)])(
  "NULs do not make UTF-8 read as UTF-16, case %#",
  async (text) => {
    expect(await detectEncoding(Buffer.from(text))).toBe("utf-8");
  },
);

test.each([
  ["windows-1252", "café 上海", "上"],
  ["big5", "高雄🚢", "🚢"],
  ["shift_jis", "東京 한", "한"],
])("%s refuses what it cannot hold, and names it", async (encoding, text, lost) => {
  await expect(encodeText(text, encoding)).rejects.toThrow(`${encoding}, which cannot hold "${lost}"`);
});

test("bytes that are no text are binary", async () => {
  const samples = [
    Buffer.alloc(64),
    Buffer.from(Array.from({ length: 256 }, (_, n) => n)),
    Buffer.from("\x7fELF\x02\x01\x01".padEnd(64, "\0")),
  ];
  expect(await Promise.all(samples.map(isBinary))).toEqual([true, true, true]);
});
