import { spawn } from "node:child_process";
import { once } from "node:events";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { BelayError } from "../../core/errors.ts";
import { clip } from "../../lib/text.ts";
import type { Folder } from "../local/confine.ts";
import { TEMP_PREFIX } from "../local/lock.ts";
import type { Runner } from "../runner.ts";

const TIMEOUT_MS = 30_000;
/** Ripgrep holds a whole line in memory, however long. */
const MEMORY_LIMIT = ["/bin/sh", "-c", 'ulimit -d 786432 2>/dev/null; exec "$@"', "sh"];
// Ignore files above the folder are not read: a repository's .gitignore may ignore the whole workspace.
const ALWAYS = [
  ...["--no-config", "--no-ignore-parent", "--no-ignore-global", "--no-require-git"],
  ...["--no-messages", "--no-ignore-messages", "--no-mmap", "--hidden", "--null"],
];

export interface Search {
  layer: Folder;
  /** Paths in the layer, already checked. */
  starts: string[];
  args: string[];
  separator: number;
  /** Returns whether it wants more. */
  onRecord(record: Buffer): boolean;
  jail: Runner["jail"];
  signal: AbortSignal | undefined;
}

/** These come after the caller's glob, and so override it. */
function exclusions({ layer, starts }: Search): string[] {
  const literal = (path: string) => path.replace(/[\\*?[\]{}! ]/g, "\\$&");
  const args = ["--glob=!.git", `--glob=!${TEMP_PREFIX}*`];
  const globOf = (path: string) => (path.endsWith("*") ? `${literal(path.slice(0, -1))}*` : literal(path));
  args.push(...layer.hidden.map((path) => `--iglob=!/${globOf(path)}`));
  if (!starts[0]) args.push("--glob=!/.results");
  const ignoreFile = lstatSync(join(layer.root, ".gitignore"), { throwIfNoEntry: false });
  if (starts[0] && !layer.only && ignoreFile?.isFile()) args.push("--ignore-file=.gitignore");
  return args;
}

/** Runs ripgrep in a layer. It follows no link that it meets, and its patterns take linear time. */
export async function ripgrep(search: Search): Promise<void> {
  const { layer, separator, signal } = search;
  const { rgPath } = await import("@vscode/ripgrep");
  signal?.throwIfAborted();
  const [program, ...args] = [
    ...(process.platform === "linux" ? MEMORY_LIMIT : []),
    ...(search.jail?.(rgPath, layer) ?? []),
    ...[rgPath, ...ALWAYS, ...search.args, ...exclusions(search)],
    ...search.starts.map((start) => `./${start}`),
  ];
  const child = spawn(program!, args, { cwd: layer.root, env: {}, stdio: ["ignore", "pipe", "pipe"] });
  const kill = () => child.kill("SIGKILL");
  const deadline = setTimeout(kill, TIMEOUT_MS);
  signal?.addEventListener("abort", kill);

  let stderr = "";
  let hasEnough = false;
  let rest: Buffer = Buffer.alloc(0);
  child.stderr.setEncoding("utf8").on("data", (text) => {
    stderr = clip(stderr + text, 600);
  });
  child.stdout.on("data", (chunk: Buffer) => {
    rest = rest.length ? Buffer.concat([rest, chunk]) : chunk;
    for (let end = rest.indexOf(separator); end >= 0 && !hasEnough; end = rest.indexOf(separator)) {
      hasEnough = !search.onRecord(rest.subarray(0, end));
      rest = rest.subarray(end + 1);
    }
    if (hasEnough) kill();
  });
  const [code] = await once(child, "close").finally(() => {
    clearTimeout(deadline);
    signal?.removeEventListener("abort", kill);
  });

  signal?.throwIfAborted();
  // Exit code 1 means no match, and 2 with no message means that some file could not be read.
  const endedQuietly = code !== null && code <= 2 && !stderr;
  if (hasEnough || code === 0 || endedQuietly || /No files were searched/.test(stderr)) return;
  throw new BelayError("invalid_input", `The search failed: ${failureReason(stderr)}`);
}

function failureReason(stderr: string): string {
  if (/memory allocation/.test(stderr)) {
    return "a file has a line of hundreds of megabytes. Leave it out with a path or glob.";
  }
  const message = stderr.replace(/^rg: |\n+Consider enabling[\s\S]*/g, "").trim();
  return message || `it took over ${TIMEOUT_MS / 1000} seconds. Narrow it with a path or glob.`;
}
