// What the main thread and the parsing threads both know. It imports nothing, so that a thread starts quickly.

export type DocumentFormat = "pdf" | "docx" | "xlsx" | "pptx" | "html" | "csv" | "text";

export interface DocumentSection {
  markdown: string;
  /** The number of a PDF's page or of a slide, from 1. The first line of `markdown` is then a heading that gives it. */
  page?: number;
}

export interface ParsedDocument {
  format: DocumentFormat;
  /** One for each page, slide or sheet. Other formats have one in all. */
  sections: DocumentSection[];
}

export type ParseRequest =
  { kind: "pdf" | "zip"; bytes: Uint8Array } | { kind: "csv" | "html"; text: string; url?: string };

/** `problem` ends a sentence that starts with the file's name. */
export type ParseResponse = ParsedDocument | { problem: string };
