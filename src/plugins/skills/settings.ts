import { type Check, check, isRecord } from "../../kit.ts";

/** A folder; a git address, with `#ref` if wanted; or a folder `path` in a repository. */
export type SkillSource = string | { git: string; ref?: string; path?: string } | { path: string };

export interface SkillsSettings {
  /** Layers below the workspace's `skills/`. A later one hides an earlier one's skill of the same name. */
  sources?: SkillSource[];
  /** The most that the list of skills adds to the system prompt. Default 2,000. */
  maxTokens?: number;
  /** Where repositories are kept. Default `~/.cache/belay/skills`. */
  cache?: string;
}

const source: Check = (value, path) => {
  if (!isRecord(value)) return check.nonEmptyString(value, path);
  const required = value.path !== undefined && value.ref === undefined ? [] : ["git"];
  return check.object(
    { git: check.nonEmptyString, ref: check.nonEmptyString, path: check.nonEmptyString },
    { required },
  )(value, path);
};

export const skillsSettings: Check = check.object({
  sources: check.array(source),
  maxTokens: check.integer(100),
  cache: check.nonEmptyString,
});
