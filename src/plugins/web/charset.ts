import iconv from "iconv-lite";

const BOMS = { "utf-8": "efbbbf", "utf-16le": "fffe", "utf-16be": "feff" };
const LATIN = "windows-1252";

function encodingOf(label: string | undefined): string | undefined {
  try {
    const name = label && new TextDecoder(label).encoding;
    return name === "gbk" ? "gb18030" : name;
  } catch {
    return undefined;
  }
}

function decodeAs(bytes: Buffer, encoding: string): string {
  return iconv.encodingExists(encoding) ? iconv.decode(bytes, encoding) : new TextDecoder(encoding).decode(bytes);
}

/** A page's text. Servers often name the wrong charset, so the first candidate that fits the bytes is taken. */
export function decodePage(bytes: Buffer, contentType: string): string {
  const marked = Object.entries(BOMS).find(([, bom]) => bytes.toString("hex", 0, 3).startsWith(bom));
  if (marked) return decodeAs(bytes, marked[0]);

  const sent = encodingOf(/charset\s*=\s*["']?([\w:.-]+)/i.exec(contentType)?.[1]);
  const declaration = /<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*["']?([\w:.-]+)/i;
  const written = encodingOf(declaration.exec(bytes.toString("latin1", 0, 8192))?.[1]?.replace(/^utf-16.*/i, "utf-8"));
  // Latin-1 is what servers say when nobody has told them, and any bytes fit it.
  const declared = (sent === LATIN ? [written, sent] : [sent, written]).filter((each) => each !== undefined);
  const candidates = [...(declared[0] === LATIN ? ["utf-8"] : []), ...declared, "utf-8", "gb18030"];

  for (const encoding of new Set(candidates)) {
    const text = decodeAs(bytes, encoding);
    const damaged = text.length - text.replaceAll("\ufffd", "").length;
    const foreign = text.length - text.replace(/[^\0-\x7f]+/g, "").length;
    if (damaged <= foreign / 20) return text;
  }
  return decodeAs(bytes, declared[0] ?? LATIN);
}
