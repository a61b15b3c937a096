import type { Tool } from "../../kit.ts";
import { PAGE_CHARS } from "./page.ts";
import { environmentFor, normalisePath, pathSubject } from "./places.ts";

const MAX_MATCHES = 200;
const MAX_PATHS = 1000;

/** As many of `lines` as fit, and `advice` if there are more. */
function listing(lines: string[], limit: number, advice: string): string {
  let charsLeft = PAGE_CHARS;
  const shown = lines.slice(0, limit).filter((line) => {
    charsLeft -= line.length + 1;
    return charsLeft >= 0;
  });
  return shown.join("\n") + (shown.length < lines.length ? `\n[Only ${shown.length} are shown. ${advice}]` : "");
}

/** The folder that a glob starts in. */
const baseOf = (pattern: string) => pattern.replace(/[^/]*[*?[{].*/s, "") || ".";

export const grepFiles: Tool<{ pattern: string; path?: string; glob?: string }> = {
  name: "grep_files",
  description:
    "Search file contents by regex (ripgrep syntax; (?i) ignores case). Narrow by path or by glob, like *.ts",
  input: {
    type: "object",
    properties: { pattern: { type: "string" }, path: { type: "string" }, glob: { type: "string" } },
    required: ["pattern"],
  },
  strict: true,
  effect: "read",
  subject: ({ path = "." }, ctx) => pathSubject(path, ctx),
  async run({ pattern, path = ".", glob }, ctx) {
    const files = await environmentFor(path, ctx);
    const matches = await files.grep({ pattern, path, glob, limit: MAX_MATCHES + 1, signal: ctx.signal });
    const lines = matches.map((match) => `${match.path}:${match.line}:${match.text}`);
    return lines.length ? listing(lines, MAX_MATCHES, "Narrow the pattern, path or glob.") : "No matches.";
  },
};

export const globFiles: Tool<{ pattern: string }> = {
  name: "glob_files",
  description: "Find files by glob, like **/*.md",
  input: { type: "object", properties: { pattern: { type: "string" } }, required: ["pattern"] },
  strict: true,
  effect: "read",
  subject: ({ pattern }) => ({ texts: [normalisePath(pattern)], paths: true }),
  async run({ pattern }, ctx) {
    const files = await environmentFor(baseOf(pattern), ctx);
    const paths = await files.glob(pattern, { limit: MAX_PATHS + 1, signal: ctx.signal });
    if (paths.length) return listing(paths, MAX_PATHS, "Narrow the pattern.");
    return pattern.includes("**") ? "No files match." : "No files match. Start with **/ to look in every folder.";
  },
};

export const listFiles: Tool<{ path?: string }> = {
  name: "list_files",
  description: "List a folder.",
  input: { type: "object", properties: { path: { type: "string" } } },
  strict: true,
  effect: "read",
  subject: ({ path = "." }, ctx) => pathSubject(path, ctx),
  async run({ path = "." }, ctx) {
    const files = await environmentFor(path, ctx);
    let entries = await files.list(path);
    if (!entries.length && normalisePath(path) !== ".") {
      const info = await files.stat(path);
      if (!info) throw new Error(`There is no folder ${JSON.stringify(path)}.`);
      if (info.kind === "file") entries = [info];
    }
    const lines = entries.map((info) => (info.kind === "file" ? `${info.path} (${info.size} bytes)` : `${info.path}/`));
    return lines.length ? listing(lines, MAX_PATHS, "Use glob_files to find the rest.") : "The folder is empty.";
  },
};
