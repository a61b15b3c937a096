// One small document of each kind. Each says 宁波港 and then 004417.
import { createJiti } from "jiti";

const { docx, pdf, relations, xlsx, zip } = await createJiti(import.meta.url).import("../test/documents.ts");
const TEXT = "宁波港 004417";

export const sampleDocuments = {
  // Its font is not in the file, so it needs the character maps.
  "a.pdf": pdf([[[TEXT, 72, 700]]]),
  "a.docx": docx(`<w:p><w:r><w:t>${TEXT}</w:t></w:r></w:p>`),
  "a.xlsx": xlsx([['<c t="inlineStr"><is><t>宁波港</t></is></c>', '<c s="0"><v>4417</v></c>']], {
    formats: ["000000"],
  }),
  "a.pptx": zip({
    "ppt/presentation.xml": '<p:presentation><p:sldIdLst><p:sldId r:id="r0"/></p:sldIdLst></p:presentation>',
    "ppt/_rels/presentation.xml.rels": relations(["slide", "slides/one.xml"]),
    "ppt/slides/one.xml": `<p:sld><p:cSld><p:spTree><p:sp><p:txBody><a:p><a:r><a:t>${TEXT}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld></p:sld>`,
  }),
  "a.csv": "port,code\n宁波港,004417\n",
  "a.html": `<meta charset="utf-8"><p>${TEXT}</p>`,
};
