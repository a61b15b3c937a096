// Small documents, written by hand so that a test shows what is in them.
import { strToU8, zipSync } from "fflate";

const RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

export const zip = (parts) =>
  zipSync(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)])));

/** `targets` lists `[type, path]`, and their ids are r0, r1 and so on. */
export const relations = (...targets) =>
  `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${targets.map(([type, path], id) => `<Relationship Id="r${id}" Type="${RELATION}/${type}" Target="${path}"/>`).join("")}</Relationships>`;

export const docx = (body) =>
  zip({
    "word/document.xml": `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>${body}</w:body></w:document>`,
  });

/** One sheet of `rows`, each a list of cells as XML. Style n has the nth of `formats`: a built-in's number, or a code. */
export function xlsx(rows, { formats = [], properties = "" } = {}) {
  const codes = formats.map((code, n) => (code.length ? `<numFmt numFmtId="${200 + n}" formatCode="${code}"/>` : ""));
  const styles = formats.map((code, n) => `<xf numFmtId="${code.length ? 200 + n : code}"/>`);
  return zip({
    "xl/workbook.xml": `<workbook><workbookPr ${properties}/><sheets><sheet name="订单" r:id="r0"/></sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relations(["worksheet", "/xl/one.xml"], ["styles", "styles.xml"]),
    "xl/styles.xml": `<styleSheet><numFmts>${codes.join("")}</numFmts><cellXfs>${styles.join("")}</cellXfs></styleSheet>`,
    "xl/one.xml": `<worksheet><sheetData>${rows.map((cells) => `<row>${cells.join("")}</row>`).join("")}</sheetData></worksheet>`,
  });
}

const hexOf = (text) => Buffer.from(text, "utf16le").swap16().toString("hex");

/** Each page lists `[text, x, y]`. Chinese is set in a font that the file names and does not hold, as in many invoices. */
export function pdf(pages) {
  const chinese =
    "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>/FontDescriptor<</Type/FontDescriptor/FontName/STSong-Light/Flags 6>>>>]>>";
  const fonts = `<</Font<</L<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/C${chinese}>>>>`;
  const draw = ([text, x, y]) =>
    `BT ${x} ${y} Td ${/\p{Script=Han}/u.test(text) ? `/C 12 Tf <${hexOf(text)}>` : `/L 12 Tf (${text})`} Tj ET`;
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, n) => `${3 + 2 * n} 0 R`).join(" ")}]>>`,
    ...pages.flatMap((pieces, n) => {
      const content = pieces.map(draw).join("\n");
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources${fonts}/Contents ${4 + 2 * n} 0 R>>`,
        `<</Length ${content.length}>>stream\n${content}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, n) => `${n + 1} 0 obj\n${object}\nendobj\n`).join("");
  return strToU8(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF`);
}

export const filePart = (name, content, type = "application/octet-stream") => ({
  type: "file",
  name,
  url: `data:${type};base64,${Buffer.from(content).toString("base64")}`,
});
