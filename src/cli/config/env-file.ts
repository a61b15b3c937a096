import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { messageOf } from "../../core/errors.ts";
import { decodeText } from "../../lib/encoding.ts";

const MAX_BYTES = 2 ** 20;

/** Lines that were meant to set a variable. Node would skip them, or read them wrongly, and say nothing. */
const TYPING_MISTAKES: [RegExp, string][] = [
  [/^\s*(set\s+|\$env:)\w+\s*=/i, "write NAME=value, with no set or $env: before it"],
  [/^\s*[A-Z][A-Z\d]*_\w+\s*[:：＝]/, "write NAME=value, with an ASCII ="],
  [/^\s*(export\s+)?\w+\s*=\s*[“‘]/, "the quotes are curly: remove them, or type straight ones"],
];

/** `config` is a file or a folder, as `--config` takes it. */
function envFileBeside(config: string): string {
  const isFolder = statSync(config, { throwIfNoEntry: false })?.isDirectory();
  return join(isFolder ? config : dirname(config), ".env");
}

function readEnvFile(path: string): Buffer | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  // A Python virtual environment is often a folder named .env.
  if (!stats?.isFile()) return undefined;
  if (stats.size > MAX_BYTES) throw new Error("it is over 1 MB.");
  return readFileSync(path);
}

/**
 * Adds the variables in the `.env` beside the configuration to `env`. A variable that is already set is kept.
 * Returns warnings, which never quote the file. `process.loadEnvFile` uses the same parser, but misreads a BOM and UTF-16.
 */
export async function loadEnvFile(config: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  let path: string;
  let bytes: Buffer | undefined;
  try {
    path = envFileBeside(config);
    bytes = readEnvFile(path);
  } catch (error) {
    // The file may belong to another program, so the command goes on without it.
    return [`.env is ignored: ${messageOf(error)}`];
  }
  if (!bytes) return [];

  const warnings: string[] = [];
  const lines = (await decodeText(bytes)).text.split(/\r\n?|\n/).map((line, index) => {
    const fix = TYPING_MISTAKES.find(([pattern]) => pattern.test(line))?.[1];
    if (fix) warnings.push(`${path}:${index + 1} is ignored: ${fix}.`);
    // Node 20 takes an indented comment for a variable.
    return fix ? "" : line.replace(/^\s+(?=#)/, "");
  });
  for (const [key, value] of Object.entries(parseEnv(`${lines.join("\n")}\n`))) {
    // Node 20 joins any lines that have no "=" to the next name.
    const name = key.trim().split(/\s/).at(-1)!;
    env[name] ??= value;
  }
  return warnings;
}
