import { decodeText } from "../../kit.ts";

const IN_HEADER = /charset\s*=\s*["']?([\w:.-]+)/i;
const IN_PAGE = /<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*["']?([\w:.-]+)/i;
/** Servers and templates name these when nobody has set a charset, so they say nothing about the page. */
const DEFAULTS = /^(utf-?(8|16)|iso-8859-1|latin-?1|(us-)?ascii)$/i;

/** The charset that the Content-Type header names, or else the page itself. */
function declaredCharset(bytes: Buffer, contentType: string): string | undefined {
  const names = [IN_HEADER.exec(contentType)?.[1], IN_PAGE.exec(bytes.toString("latin1", 0, 8192))?.[1]];
  return names.find((name) => name && !DEFAULTS.test(name));
}

export async function decodePage(bytes: Buffer, contentType: string): Promise<string> {
  const charset = declaredCharset(bytes, contentType)?.toLowerCase();
  // Its bytes are all ASCII, so they would pass for UTF-8.
  if (charset === "iso-2022-jp") return new TextDecoder(charset).decode(bytes);
  // Browsers read both of these as GB18030, which includes them, and pages depend on that.
  const isChinese = charset === "gb2312" || charset === "gbk";
  return (await decodeText(bytes, isChinese ? "gb18030" : charset)).text;
}
