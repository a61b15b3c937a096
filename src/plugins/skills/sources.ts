import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Logger } from "../../kit.ts";
import { checkOut, withoutCredentials } from "./git.ts";
import type { SkillSource } from "./settings.ts";
import type { LayerLocation } from "./skill.ts";
import { folderReader } from "./source-files.ts";

const GIT_ADDRESS = /^([a-z][a-z+]*:\/\/|[\w.-]+@[\w.-]+:)|\.git(#.*)?$/i;
const SKILLS_SUBFOLDERS = ["skills", ".claude/skills", ".agents/skills"];

function parseSource(source: SkillSource): { git?: string; ref?: string; path?: string } {
  if (typeof source !== "string") return source;
  if (!GIT_ADDRESS.test(source)) return { path: source };
  const [git, ref] = source.split("#");
  return { git, ref };
}

/**
 * Opens a folder or fetches a repository. A failure is only a warning, because the agent still has its other skills.
 */
export async function openSource(
  source: SkillSource,
  cache: string | undefined,
  warn: Logger["warn"],
): Promise<LayerLocation | undefined> {
  const { git, ref, path = "" } = parseSource(source);
  const shown = withoutCredentials([git, path].filter(Boolean).join(" "));
  let root = resolve(path.replace(/^~(?=[\\/]|$)/, homedir));
  if (git) {
    const { folder, problem } = await checkOut(git, ref || "HEAD", cache && resolve(cache));
    if (problem) {
      const outcome = folder ? "its last copy is used" : "it is left out";
      warn({ source: shown }, `The skill source ${shown} could not be fetched, so ${outcome}: ${problem}`);
    }
    if (!folder) return undefined;
    root = join(folder, path);
  }
  if (!existsSync(root) || !statSync(root).isDirectory()) {
    warn({ source: shown }, `The skill source ${shown} is not a folder, so it gives no skills`);
    if (existsSync(root)) return undefined;
  }
  const subfolder = existsSync(join(root, "SKILL.md"))
    ? undefined
    : SKILLS_SUBFOLDERS.find((name) => existsSync(join(root, name)));
  return { kind: "source", files: folderReader(join(root, subfolder ?? "")), base: "" };
}
