// The entry of a parsing thread. Each parser is loaded when its format is first met.
import { parentPort } from "node:worker_threads";
import type { ParsedDocument, ParseRequest, ParseResponse } from "./formats.ts";
import { Unreadable } from "./parsers/unreadable.ts";

async function parseOfficeFile(bytes: Uint8Array): Promise<ParsedDocument> {
  const { openOfficeFile } = await import("./parsers/office-file.ts");
  const file = openOfficeFile(bytes);
  const { format } = file;
  if (format === "docx") return { format, sections: await (await import("./parsers/docx.ts")).parseDocx(file) };
  if (format === "xlsx") return { format, sections: (await import("./parsers/xlsx.ts")).parseXlsx(file) };
  return { format, sections: (await import("./parsers/pptx.ts")).parsePptx(file) };
}

async function parse(request: ParseRequest): Promise<ParsedDocument> {
  switch (request.kind) {
    case "zip":
      return parseOfficeFile(request.bytes);
    case "pdf":
      return { format: "pdf", sections: await (await import("./parsers/pdf.ts")).parsePdf(request.bytes) };
    case "csv":
      return { format: "csv", sections: [{ markdown: (await import("./parsers/csv.ts")).parseCsv(request.text) }] };
    case "html": {
      const { htmlToMarkdown } = await import("./parsers/html.ts");
      return { format: "html", sections: [{ markdown: htmlToMarkdown(request.text, request.url) }] };
    }
  }
}

function responseTo(error: unknown): ParseResponse {
  if (error instanceof Unreadable) return { problem: error.message };
  const detail = String(error instanceof Error ? error.message : error).slice(0, 120);
  return { problem: `is damaged or incomplete (${detail.replace(/\s+/g, " ")}). Save or send it again.` };
}

parentPort?.on("message", async (request: ParseRequest) => {
  parentPort?.postMessage(await parse(request).catch(responseTo));
});
