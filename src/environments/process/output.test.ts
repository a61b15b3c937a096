import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { createOutputDecoder } from "./output.ts";

const shanghai = Buffer.from("c9cfbaa3", "hex");
const mixed = Buffer.concat([Buffer.from("船期 🚢\n"), shanghai, Buffer.from(" port\n鹿特丹\n"), shanghai]);

test.each([1, 2, 3, 5, 7, 1000])("UTF-8 and GBK lines are read right in packets of %i bytes", async (size) => {
  const decode = createOutputDecoder();
  let text = "";
  for (let at = 0; at < mixed.length; at += size) text += await decode(mixed.subarray(at, at + size));
  expect(text + (await decode())).toBe("船期 🚢\n上海 port\n鹿特丹\n上海");
});

test("a line that has not ended is shown at once, and endless bytes are not held", async () => {
  const decode = createOutputDecoder();
  expect(await decode(Buffer.from("50%"))).toBe("50%");
  expect(await decode(Buffer.alloc(10_000, 0xff))).toHaveLength(10_000);
});

test("a short line is read in the encoding of the lines before it", async () => {
  const decode = createOutputDecoder();
  await decode(iconv.encode("船期表已经更新\n", "gbk"));
  expect(await decode(iconv.encode("港 port\n", "gbk"))).toBe("港 port\n");
});
