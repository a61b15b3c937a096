import { zipSync } from "fflate";
import mammoth from "mammoth";
import type { DocumentSection } from "../formats.ts";
import { htmlToMarkdown } from "./html.ts";
import type { OfficeFile } from "./office-file.ts";
import { Unreadable } from "./unreadable.ts";

export async function parseDocx({ parts }: OfficeFile): Promise<DocumentSection[]> {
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
