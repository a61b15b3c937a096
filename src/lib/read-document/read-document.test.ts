import { constants, deflateRawSync } from "node:zlib";
import { zipSync } from "fflate";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { docx, pdf, relations, xlsx, zip } from "../../../test/documents.ts";
import { MAX_DOCUMENT_BYTES, readDocument } from "./index.ts";
import { replaceRadicals } from "./parsers/radicals.ts";

const markdownOf = async (content, name?) => (await readDocument(Buffer.from(content), { name })).markdown;
const words = (text, at = "") => `<c ${at && `r="${at}"`} t="inlineStr"><is><t>${text}</t></is></c>`;
const number = (value, style) => `<c s="${style}"><v>${value}</v></c>`;

test("a PDF has its pages marked, its table whole, and its Chinese, though it holds no font", async () => {
  const table = [
    ["Port", 72, 650],
    ["Small", 200, 650],
    ["Large", 300, 650],
    ["宁波", 72, 630],
    ["1,900", 300, 630],
  ];
  const { sections } = await readDocument(pdf([[["Rates", 72, 700], ...table], []]));
  expect(sections).toEqual([
    { page: 1, markdown: "## Page 1\n\nRates\n\n| Port | Small | Large |\n| --- | --- | --- |\n| 宁波 |  | 1,900 |" },
    { page: 2, markdown: "## Page 2\n\n[This page has no text. It may be a scan.]" },
  ]);
});

test("radicals become the characters that they look like, and full-width punctuation stays", () => {
  expect(replaceRadicals("⻓江，⿅特丹（⽤⼾）")).toBe("长江，鹿特丹（用户）");
});

test("a sheet's cells read as a person sees them", async () => {
  const cells = [number(731, 1), number(46460, 2), number(0.125, 3), number(0.1 + 0.2, 0), number(13800138000123, 0)];
  const formulas = ["<c><f>A1*2</f><v>1462</v></c>", "<c><f>A1*3</f></c>", '<c t="b"><v>1</v></c>', words("a|b\nc")];
  expect(await markdownOf(xlsx([[...cells, ...formulas]], { formats: [0, "00000", 14, "0.0%"] }))).toContain(
    "| 00731 | 2027-03-14 | 12.5% | 0.3 | 13800138000123 | 1462 | =A1*3 | TRUE | a\\|b<br>c |",
  );
  const from1904 = xlsx([[number(46460 - 1462, 0)]], { formats: [31], properties: 'date1904="1"' });
  expect(await markdownOf(from1904)).toContain("2027年3月14日");
});

test("a sheet's title, empty rows and empty columns do not enter its table", async () => {
  const rows = [[words("Spring")], [], [words("Port", "C3"), words("Rate", "XFD3")], [], [words("9", "XFD5")]];
  expect(await markdownOf(xlsx(rows))).toBe("## Sheet: 订单\n\nSpring\n\n| Port | Rate |\n| --- | --- |\n|  | 9 |");
});

const CSV = '港口名称,编号,运费\n宁波舟山港,00731,"1,5"\n青岛前湾港,00958,"2,5"\n';

test.each([
  ["commas", CSV],
  ["semicolons and decimal commas", "港口名称;编号;运费\r\n宁波舟山港;00731;1,5\r\n青岛前湾港;00958;2,5\r\n"],
  ["GBK", iconv.encode(CSV, "gbk")],
  ["UTF-16 and tabs", iconv.encode(CSV.replace(/,(?!5)/g, "\t"), "utf-16le", { addBOM: true })],
  ["a BOM, a hint and empty rows", `\ufeffsep=,\n${CSV.replaceAll("\n", "\n,,\n\n")}`],
  ["spaces and protected zeros", CSV.replace("00731", '="00731"').replace(/,(?!5)/g, ", ")],
])("a CSV with %s reads as a clean one", async (_, content) => {
  expect(await markdownOf(content, "rates.csv")).toBe(
    "| 港口名称 | 编号 | 运费 |\n| --- | --- | --- |\n| 宁波舟山港 | 00731 | 1,5 |\n| 青岛前湾港 | 00958 | 2,5 |",
  );
});

test("slides come in the deck's order, each with its notes", async () => {
  const slide = (text) => `<p:sld><p:sp><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:sp></p:sld>`;
  const deck = zip({
    "ppt/presentation.xml": '<p:presentation><p:sldId id="9" r:id="r1"/><p:sldId id="8" r:id="r0"/></p:presentation>',
    "ppt/_rels/presentation.xml.rels": relations(["slide", "slides/1.xml"], ["slide", "slides/2.xml"]),
    "ppt/slides/1.xml": slide("Q&amp;A"),
    "ppt/slides/2.xml": slide("新航线"),
    "ppt/slides/_rels/2.xml.rels": relations(["notesSlide", "../notes.xml"]),
    "ppt/notes.xml": slide("Go slowly."),
  });
  expect(await markdownOf(deck)).toBe("## Slide 1\n\n新航线\n\nNotes: Go slowly.\n\n## Slide 2\n\nQ&A");
});

test("merged cells in Word leave the others under their headers, whatever the file is named", async () => {
  const cell = (text, merge = "") => `<w:tc><w:tcPr>${merge}</w:tcPr><w:p><w:r><w:t>${text}</w:t></w:r></w:p></w:tc>`;
  const rows = [
    cell("Gates", '<w:gridSpan w:val="2"/>'),
    cell("North", '<w:vMerge w:val="restart"/>') + cell("06:30"),
    cell("", "<w:vMerge/>") + cell("08:15"),
  ];
  expect(await markdownOf(docx(`<w:tbl>${rows.map((row) => `<w:tr>${row}</w:tr>`).join("")}</w:tbl>`), "a.pdf")).toBe(
    "| Gates |  |\n| --- | --- |\n| North | 06:30 |\n| North | 08:15 |",
  );
});

test("a web page that was exported as .xls is read as what it is", async () => {
  expect(await markdownOf("<table><tr><td>00731</td></tr></table>", "export.xls")).toBe("| 00731 |\n| --- |");
});

/** A few hundred kilobytes that unpack to 256 MB. */
const packedSpaces = () =>
  Buffer.concat(Array(256).fill(deflateRawSync(Buffer.alloc(2 ** 20, " "), { finishFlush: constants.Z_FULL_FLUSH })));

function zipBomb() {
  const bytes = Buffer.from(zipSync({ "word/document.xml": packedSpaces() }, { level: 0 }));
  const entry = bytes.lastIndexOf("PK\x01\x02");
  // The part is marked as deflated, with its unpacked size.
  bytes.writeUInt16LE(8, entry + 10);
  bytes.writeUInt32LE(2 ** 28, entry + 24);
  return bytes;
}

const pdfBomb = () =>
  Buffer.concat([Buffer.from("%PDF-1.4\nstream\n\x78\x01", "latin1"), packedSpaces(), Buffer.from("endstream")]);

const OLE = Buffer.from("d0cf11e0a1b11ae1", "hex");

test.each([
  ["scan.pdf", () => pdf([[]]), /no text.*scan/],
  ["cut.pdf", () => pdf([[["Rates", 72, 700]]]).subarray(0, 30), /damaged/],
  ["cut.docx", () => docx("").subarray(0, 60), /damaged/],
  ["locked.xlsx", () => Buffer.concat([OLE, Buffer.from("EncryptedPackage", "utf16le")]), /password/],
  ["old.doc", () => OLE, /old Office format/],
  ["archive.docx", () => zip({ "a.txt": "a" }), /zip archive/],
  ["bomb.docx", zipBomb, /unpacks to more than 200 MB/],
  ["bomb.pdf", pdfBomb, /unpacks to more than 200 MB/],
  ["huge.txt", () => Buffer.alloc(MAX_DOCUMENT_BYTES + 1), /larger than 50 MB/],
  ["open.csv", () => Buffer.from('a,b\n1,"2\n3,4'), /quotation mark/],
])("%s is refused in a sentence that names the cause", async (name, bytes, cause) => {
  const error = await readDocument(bytes(), { name }).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "invalid_input", message: expect.stringMatching(cause) });
  expect(error.message.startsWith(`${name} `)).toBe(true);
});

test("the same bytes are parsed once, and a read that is aborted leaves the next one working", async () => {
  const bytes = pdf([[["Once", 72, 700]]]);
  await expect(readDocument(bytes, { signal: AbortSignal.abort(new Error("Stopped.")) })).rejects.toThrow("Stopped.");
  expect(await readDocument(bytes)).toBe(await readDocument(bytes.slice()));
});
