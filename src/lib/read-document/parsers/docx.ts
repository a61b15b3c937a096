import { strFromU8, strToU8, zipSync } from "fflate";
import mammoth from "mammoth";
import type { DocumentSection } from "../formats.ts";
import { htmlToMarkdown } from "./html.ts";
import { type OfficeFile, partBytes } from "./office-file.ts";
import { Unreadable } from "./unreadable.ts";

const EQUATION = /<m:(oMathPara|oMath)[\s>].*?<\/m:\1>/gs;

/** Mammoth drops an equation with no sign of it, and its characters alone would mislead: a half would read as 12. */
const markEquations = (xml: Uint8Array): Uint8Array =>
  strToU8(strFromU8(xml).replace(EQUATION, "<w:r><w:t>[An equation, which is not read.]</w:t></w:r>"));

export async function parseDocx(file: OfficeFile): Promise<DocumentSection[]> {
  const parts = { ...file.parts, [file.main]: markEquations(partBytes(file, file.main)) };
  // Packed again from the parts whose sizes were checked, because mammoth unpacks with no limit.
  const buffer = Buffer.from(zipSync(parts, { level: 0 }));
  const { value: html } = await mammoth.convertToHtml(
    { buffer },
    {
      styleMap: ["p[style-name='Title'] => h1:fresh"],
      convertImage: mammoth.images.imgElement(async () => ({ src: "" })),
    },
  );
  const markdown = htmlToMarkdown(html);
  if (!markdown.trim()) throw new Unreadable("has no text. It is empty, or holds only pictures.");
  return [{ markdown }];
}
