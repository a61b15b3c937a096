import ignore, { type Ignore } from "ignore";
import { decodeText } from "../../kit.ts";
import { foldersAbove } from "./tree.ts";

const IGNORE_FILE = ".gitignore";
/** A room has no `.gitignore`, and one install would pass the limit on files. */
const BY_DEFAULT = "node_modules/\n";

export const isIgnoreFile = (path: string): boolean => `/${path}`.endsWith(`/${IGNORE_FILE}`);

export type IsIgnored = (path: string, isFolder: boolean) => Promise<boolean>;

/** Applies the `.gitignore` files that `read` gives, as git does. Each is read once, when it is first needed. */
export function ignoreRules(read: (path: string) => Promise<Uint8Array | undefined>): IsIgnored {
  const byFolder = new Map<string, Ignore>();
  const verdicts = new Map<string, boolean>();

  async function rulesIn(prefix: string): Promise<Ignore> {
    if (!byFolder.has(prefix)) {
      const bytes = await read(prefix + IGNORE_FILE);
      const text = bytes ? (await decodeText(bytes)).text : "";
      byFolder.set(
        prefix,
        ignore({ ignorecase: false, allowRelativePaths: true }).add(prefix ? text : BY_DEFAULT + text),
      );
    }
    return byFolder.get(prefix)!;
  }

  async function matches(path: string, isFolder: boolean): Promise<boolean> {
    const prefixes = ["", ...foldersAbove(path).map((folder) => `${folder}/`)];
    // The nearest file that has a rule for the path decides.
    for (const prefix of prefixes.reverse()) {
      const { ignored, unignored } = (await rulesIn(prefix)).test(path.slice(prefix.length) + (isFolder ? "/" : ""));
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  return async (path, isFolder) => {
    for (const folder of foldersAbove(path)) {
      if (!verdicts.has(folder)) verdicts.set(folder, await matches(folder, true));
      if (verdicts.get(folder)) return true;
    }
    return matches(path, isFolder);
  };
}
