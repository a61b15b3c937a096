import type { Environment, SearchOptions, SearchResult, Tool, ToolContext } from "../../kit.ts";
import { PAGE_CHARS } from "./page.ts";
import { normalisePath, pathSubject, placeOf, refuseSecretFile } from "./places.ts";

const MAX_MATCHES = 200;
const MAX_CONTEXT = 100;
const MAX_PATHS = 1000;

/** The first of `lines`, as many as fit in one result. */
function withinPage(lines: string[]): string[] {
  let charsLeft = PAGE_CHARS;
  return lines.filter((line) => {
    charsLeft -= line.length + 1;
    return charsLeft >= 0;
  });
}

/** As many of `paths` as fit, and `advice` if there are more. */
function listing(paths: string[], advice: string): string {
  const shown = withinPage(paths.slice(0, MAX_PATHS));
  return shown.join("\n") + (shown.length < paths.length ? `\n[Only ${shown.length} are shown. ${advice}]` : "");
}

/** The folder that a glob starts in. */
const baseOf = (pattern: string) => pattern.replace(/[^/]*[*?[{].*/s, "") || ".";

interface GrepArgs {
  pattern: string;
  path?: string;
  glob?: string;
  context?: number;
  files_only?: boolean;
}

/** `total` is `undefined` if there are more matches, and the environment cannot count them. */
async function search(
  files: Environment,
  options: SearchOptions,
): Promise<Pick<SearchResult, "lines"> & { total?: number }> {
  if (files.search) return files.search(options);
  if (options.context) throw new Error("These files cannot be searched with context. Leave it out, and use read_file.");
  const matches = await files.grep({ ...options, limit: options.limit + 1 });
  const lines = options.filesOnly ? [...new Map(matches.map((match) => [match.path, match])).values()] : matches;
  return { lines: lines.slice(0, options.limit), total: matches.length > options.limit ? undefined : lines.length };
}

/** Leaves out the files that a deny rule would keep the model from searching by name. */
async function withoutDenied({ lines, total }: Awaited<ReturnType<typeof search>>, ctx: ToolContext) {
  const denied = new Set<string>();
  for (const path of new Set(lines.map((line) => line.path))) {
    if (await ctx.isDenied("grep_files", { path })) denied.add(path);
  }
  const hidden = lines.filter(({ path, isContext }) => denied.has(path) && !isContext).length;
  return { lines: lines.filter(({ path }) => !denied.has(path)), total: total && total - hidden };
}

/** As grep prints them: `:` marks a match, `-` marks context, and `--` parts the groups. */
function formatLines(lines: SearchResult["lines"], hasContext: boolean): string[] {
  return lines.map(({ path, line, text, isContext }, index) => {
    const previous = lines[index - 1];
    const startsGroup = hasContext && previous && (previous.path !== path || previous.line !== line - 1);
    return (startsGroup ? "--\n" : "") + [path, line, text].join(isContext ? "-" : ":");
  });
}

export const grepFiles: Tool<GrepArgs> = {
  name: "grep_files",
  description: "Search file contents by regex (ripgrep syntax; (?i) ignores case). Narrow by path or glob, like *.ts",
  input: {
    type: "object",
    properties: {
      pattern: { type: "string" },
      path: { type: "string" },
      glob: { type: "string" },
      context: { type: "integer" },
      files_only: { type: "boolean" },
    },
    required: ["pattern"],
  },
  strict: true,
  effect: "read",
  subject: ({ path = "." }, ctx) => pathSubject(path, ctx),
  async run({ pattern, path: given = ".", glob, context: around = 0, files_only: filesOnly }, ctx) {
    if (around < 0 || around > MAX_CONTEXT) throw new Error(`context must be from 0 to ${MAX_CONTEXT} lines.`);
    const { files, path } = await placeOf(given, ctx);
    await refuseSecretFile({ files, path });
    const context = filesOnly ? 0 : around;
    const options = { pattern, path, glob, context, filesOnly, limit: MAX_MATCHES, signal: ctx.signal };
    const { lines, total } = await withoutDenied(await search(files, options), ctx);
    if (total === 0) return "No matches.";
    const shown = withinPage(filesOnly ? lines.map((match) => match.path) : formatLines(lines, context > 0));
    const count = lines.slice(0, shown.length).filter(({ isContext }) => !isContext).length;
    if (count === total) return shown.join("\n");
    const all = `${total ?? "more"} ${filesOnly ? "files" : "matches"}`;
    return `${shown.join("\n")}\n[Only ${count} are shown, the first of ${all}. Narrow the pattern, path or glob.]`;
  },
};

/** `pattern` as a glob from the top folder, for one that starts in `folder`. */
function globIn(folder: string, pattern: string): string {
  const [, negation, glob] = /^(!?)(.*)$/s.exec(pattern)!;
  if (folder === "" || folder === "." || glob!.startsWith("/")) return pattern;
  return `${negation}${folder}/${glob!.replace(/^(\.\/)+/, "")}`;
}

async function globFromFolder(path: string, pattern: string, ctx: ToolContext) {
  const { files, path: found } = await placeOf(path, ctx);
  if ((await files.stat(found))?.kind !== "directory") throw new Error(`There is no folder ${JSON.stringify(path)}.`);
  const folder = (await files.locate?.(found))?.path ?? normalisePath(found);
  return { files, glob: globIn(folder.replace(/[\\*?[\]{}!]/g, "\\$&"), pattern) };
}

export const globFiles: Tool<{ pattern: string; path?: string }> = {
  name: "glob_files",
  description: "Find files by glob, like **/*.md",
  input: {
    type: "object",
    properties: { pattern: { type: "string" }, path: { type: "string" } },
    required: ["pattern"],
  },
  strict: true,
  effect: "read",
  async subject({ pattern, path }, ctx) {
    if (!path) return { texts: [normalisePath(pattern)], paths: true };
    const { texts, aliases = [] } = await pathSubject(path, ctx);
    const inFolder = (folder: string) => normalisePath(globIn(folder, pattern));
    return { texts: texts.map(inFolder), aliases: aliases.map(inFolder), paths: true };
  },
  async run({ pattern, path }, ctx) {
    const { files, glob } =
      path && normalisePath(path) !== "."
        ? await globFromFolder(path, pattern, ctx)
        : { files: (await placeOf(baseOf(pattern), ctx)).files, glob: pattern };
    const paths = await files.glob(glob, { limit: MAX_PATHS + 1, signal: ctx.signal });
    if (paths.length) return listing(paths, "Narrow the pattern.");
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
  async run({ path: given = "." }, ctx) {
    const { files, path } = await placeOf(given, ctx);
    let entries = await files.list(path);
    if (!entries.length && normalisePath(path) !== ".") {
      const info = await files.stat(path);
      if (!info) throw new Error(`There is no folder ${JSON.stringify(path)}.`);
      if (info.kind === "file") entries = [info];
    }
    const lines = entries.map((info) => (info.kind === "file" ? `${info.path} (${info.size} bytes)` : `${info.path}/`));
    return lines.length ? listing(lines, "Use glob_files to find the rest.") : "The folder is empty.";
  },
};
