import { constants, deflateRawSync } from "node:zlib";
import { strFromU8, unzipSync, zipSync } from "fflate";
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

test("a row of a PDF stays one row when its cells wrap, however they are aligned", async () => {
  // biome-ignore format: one row of the table on each line
  const rows = [
    [["Port", 72, 700], ["Note", 200, 700], ["Rate", 400, 700]],
    [["Ningbo", 72, 650], ["closed", 200, 678], ["on", 200, 664], ["Sundays", 200, 650], ["1,900", 400, 650]],
    [["青岛", 72, 630], ["前湾", 72, 616], ["港区", 72, 602], ["open", 200, 616], ["2,100", 400, 616]],
    [["Dalian", 72, 580], ["ice in", 200, 580], ["winter", 200, 566], ["800", 400, 580]],
    [["Fuzhou", 72, 545], ["open", 200, 531], ["ask", 400, 545], ["the", 400, 531], ["office", 400, 517]],
    [["Xiamen", 72, 495], ["open", 200, 495], ["700", 400, 495]],
    [["5,500", 400, 481]],
  ];
  expect((await markdownOf(pdf([rows.flat()]))).split("\n").slice(4)).toEqual([
    "| Ningbo | closed on Sundays | 1,900 |",
    "| 青岛前湾港区 | open | 2,100 |",
    "| Dalian | ice in winter | 800 |",
    "| Fuzhou | open | ask the office |",
    "| Xiamen | open | 700 |",
    "",
    "5,500",
  ]);
});

test("the columns of an article are no table, and text that is drawn twice is read once", async () => {
  const column = (name, x) => Array.from({ length: 20 }, (_, n) => [`${name} ${n}`, x, 700 - 14 * n]);
  const pieces = [...column("left", 72), ...column("right", 320)];
  const page = [["Bold", 72, 750], ["Bold", 72.3, 750], ...pieces];
  expect((await markdownOf(pdf([page]))).split(/\n+/)).toEqual(["## Page 1", "Bold", ...pieces.map(([text]) => text)]);
});

test("a filled form gives its values, even after a server's warning", async () => {
  const field = "/Annots[<</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V(Ana Silva)/Rect[0 0 9 9]>>]/MediaBox";
  const form = Buffer.from(pdf([[["Name:", 72, 700]]]))
    .toString()
    .replace("/MediaBox", field);
  expect(await markdownOf(`Warning: deprecated\n${form}`, "form.pdf")).toBe(
    "## Page 1\n\nName:\n\nForm fields:\n- name: Ana Silva",
  );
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

test("a negative number keeps its sign where only its colour shows it", async () => {
  const formats = ["0.00;[Red]0.00", "0.00_);[Red]\\(0.00\\)", 43, "上午/下午h&quot;时&quot;"];
  const cells = [number(-5, 0), number(5, 0), number(-5, 1), number(-1234.5, 2), number(0.75, 3)];
  expect(await markdownOf(xlsx([cells], { formats }))).toContain("| -5.00 | 5.00 | (5.00) | (1,234.50) | 18时 |");
});

/** A workbook whose parts have passed through `change`, which gives `[path, xml]`. */
const repacked = (bytes, change) =>
  zip(Object.fromEntries(Object.entries(unzipSync(bytes)).map(([path, xml]) => change(path, strFromU8(xml)))));
const replacing = (bytes, old, added) => repacked(bytes, (path, xml) => [path, xml.replace(old, added)]);

test("a cell that is merged over several rows is in each of them", async () => {
  const rows = [[words("华东"), words("宁波")], [words("上海", "B2")], [words("Other", "B3")]];
  const merged = replacing(xlsx(rows), "</sheetData>", '$&<mergeCells><mergeCell ref="A1:A2"/></mergeCells>');
  expect(await markdownOf(merged)).toContain("| 华东 | 上海 |\n|  | Other |");
});

test("a 0 that a program stored for a formula is not taken for its result", async () => {
  const workbook = xlsx([["<c><f>A2*2</f><v>0</v></c>"]]);
  expect(await markdownOf(workbook)).toContain("| 0 |");
  expect(await markdownOf(replacing(workbook, "</sheets>", '$&<calcPr fullCalcOnLoad="1"/>'))).toContain("| =A2*2 |");
});

test("parts are found in any case, and with backslashes", async () => {
  const respelled = (path, xml) => [path.replace("styles", "Styles").replaceAll("/", "\\"), xml];
  expect(await markdownOf(repacked(xlsx([[number(731, 0)]], { formats: ["00000"] }), respelled))).toContain("00731");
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

test("a power, struck text and an equation in Word do not read as other numbers", async () => {
  const run = (text, look = "") => `<w:r><w:rPr>${look}</w:rPr><w:t xml:space="preserve">${text}</w:t></w:r>`;
  const runs = [run("10"), run("2", '<w:vertAlign w:val="superscript"/>'), run(" 500 ", "<w:strike/>")];
  const half = '<m:oMath xmlns:m="m"><m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>2</m:t></m:den></m:f></m:oMath>';
  expect(await markdownOf(docx(`<w:p>${runs.join("")}${half}</w:p>`))).toBe(
    "10^2 ~~500~~ [An equation, which is not read.]",
  );
});

test("a table that only lays out a page is dropped, and one in a cell becomes a line", async () => {
  const table = (...rows) =>
    `<table>${rows.map((row) => `<tr><td>${row.join("</td><td>")}</td></tr>`).join("")}</table>`;
  const rates = table(["Port", "Rates"], ["Ningbo", table(["20ft", "900"], ["40ft", "1900"])]);
  expect(await markdownOf(table([`<h1>Tariff</h1>${rates}`]), "mail.html")).toBe(
    "# Tariff\n\n| Port | Rates |\n| --- | --- |\n| Ningbo | 20ft, 900; 40ft, 1900; |",
  );
});

test("a slide's merged cells are in each row, and its chart is named", async () => {
  const cell = (text, merge = "") => `<a:tc ${merge}><a:p><a:t>${text}</a:t></a:p></a:tc>`;
  const rows = `<a:tr>${cell("North")}${cell(1)}</a:tr><a:tr>${cell("", 'vMerge="1"')}${cell(2)}</a:tr>`;
  const deck = zip({
    "ppt/presentation.xml": '<p:presentation><p:sldId r:id="r0"/></p:presentation>',
    "ppt/_rels/presentation.xml.rels": relations(["slide", "1.xml"]),
    "ppt/1.xml": `<p:sld><a:tbl>${rows}</a:tbl><c:chart/></p:sld>`,
  });
  expect(await markdownOf(deck)).toContain("| North | 2 |\n\n[A chart, which is not read.]");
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
  ["cut.xlsx", () => replacing(xlsx([[words("a")]]), /<\/sheetData>.*/, ""), /damaged.*cut short/],
  ["wordless.xlsx", () => xlsx([['<c t="s"><v>0</v></c>']]), /damaged.*text of a cell/],
  ["binary.xlsb", () => zip({ "_rels/.rels": relations(["officeDocument", "xl/workbook.bin"]) }), /Save it as .xlsx/],
  ["letter.doc", () => Buffer.from("{\\rtf1 Hello}"), /Rich Text/],
  ["wiki.doc", () => Buffer.from("Subject: Page\nMIME-Version: 1.0\n\n<html>=E5=AE=81"), /web archive/],
  ["export.xls", () => Buffer.from('<?xml version="1.0"?><Workbook xmlns="x"><Table>'), /Office 2003/],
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
