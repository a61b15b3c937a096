import {
  type Context,
  clip,
  createVersionCache,
  errorMessage,
  estimateTokens,
  type FileInfo,
  type Files,
  type PluginHost,
  readTextFile,
} from "../../kit.ts";
import { profileChain } from "./child.ts";
import { type Profile, readProfile } from "./profile.ts";
import type { Subagent } from "./settings.ts";

const FOLDER = "subagents";
const PROJECT_FOLDER = ".claude/agents";
const MAX_PROJECT_FILES = 500;
const MAX_FILE_BYTES = 256 * 1024;
const LIST_TOKENS = 1000;
const DESCRIPTION_CHARS = 300;

export const GENERAL: Profile = { id: "general", description: "has your tools" };

export type Catalog = (ctx: Context) => Promise<Map<string, Profile>>;

function profileOf(id: string, { description, instructions, tools, steps }: Subagent): Profile {
  return {
    id,
    description,
    instructions,
    steps,
    tools: tools?.map((tool) => (typeof tool === "string" ? tool : tool.name)),
  };
}

/**
 * Lists a caller's subagents: `general`, the workspace's files, the room's files, and those declared in code. A later
 * one replaces an earlier one with the same id. The project's come last and replace none, since a repository must not
 * give a subagent more tools than the operator did.
 */
export function createCatalog(declared: Map<string, Subagent>, host: () => PluginHost): Catalog {
  const cached = createVersionCache<Profile | undefined>(2000);
  const inCode = [...declared].map(([id, subagent]) => profileOf(id, subagent));

  async function readProfileFile(
    files: Files,
    { path, size }: FileInfo,
    id: string,
    inProject: boolean,
  ): Promise<Profile | undefined> {
    const { logger, resolveModel } = host();
    let profile: Profile;
    try {
      if (size > MAX_FILE_BYTES) throw new Error(`it is over ${MAX_FILE_BYTES / 1024} KB`);
      profile = await readProfile(id, await readTextFile(files, path), inProject);
    } catch (error) {
      logger.warn({ path }, `The subagent ${path} is skipped: ${errorMessage(error)}`);
      return undefined;
    }
    try {
      if (profile.model) resolveModel(profile.model);
      return profile;
    } catch {
      logger.warn(
        { path },
        `The subagent ${path} uses its parent's model: "${clip(profile.model!, 80)}" is no "provider:model" with a key.`,
      );
      return { ...profile, model: undefined };
    }
  }

  /** A repository whose folder cannot be read, such as a link that leads outside, gives a warning and no subagents. */
  async function listProject(project: Files): Promise<FileInfo[]> {
    const warnOnce = (why: string) =>
      cached(`${project.folder}\n${PROJECT_FOLDER}`, why, async () => {
        host().logger.warn({ path: PROJECT_FOLDER }, `Subagents in ${PROJECT_FOLDER} are skipped: ${why}`);
        return undefined;
      });
    try {
      const listing = (await project.list(PROJECT_FOLDER, { recursive: true })).filter(({ kind }) => kind === "file");
      if (listing.length > MAX_PROJECT_FILES) await warnOnce(`only its first ${MAX_PROJECT_FILES} files are read`);
      return listing.slice(0, MAX_PROJECT_FILES);
    } catch (error) {
      await warnOnce(errorMessage(error));
      return [];
    }
  }

  async function readFolder(files: Files, name: string, inProject = false): Promise<Profile[]> {
    const profiles: Profile[] = [];
    for (const listed of await (inProject ? listProject(files) : files.list(FOLDER))) {
      const id = /\/([^._/][^/]*)\.(?:md|markdown)$/i.exec(listed.path)?.[1];
      if (!id || listed.kind !== "file" || /^readme(\.|_|$)/i.test(id)) continue;
      const file = await files.stat(listed.path);
      if (!file) continue;
      const profile = await cached(`${name}\n${file.path}`, file.version, () =>
        readProfileFile(files, file, id, inProject),
      );
      if (profile) profiles.push(profile);
    }
    return profiles;
  }

  return async ({ workspace, untrusted }) => {
    const { project } = workspace;
    const [inProject = [], shared, own = []] = await Promise.all([
      project && readFolder(project, `project ${project.folder}`, true),
      readFolder(workspace.shared, "shared"),
      workspace.own && readFolder(workspace.own, workspace.id),
    ]);
    // Ignore `model` in a remote user's own files, so that they cannot choose what the operator pays for.
    const room = untrusted ? own.map((profile) => ({ ...profile, model: undefined })) : own;
    const profiles = new Map([GENERAL, ...shared, ...room, ...inCode].map((profile) => [profile.id, profile]));
    for (const profile of inProject) if (!profiles.has(profile.id)) profiles.set(profile.id, profile);
    return profiles;
  };
}

/** A child is not offered itself or a subagent above it, since it would only hand its own task on. */
export function offeredTo(ctx: Context, profiles: Map<string, Profile>): Map<string, Profile> {
  const working = profileChain(ctx).map(({ id }) => id);
  return new Map([...profiles].filter(([id]) => id === GENERAL.id || !working.includes(id)));
}

export const formatProfileLine = ({ id, description }: Profile): string =>
  `- ${id}: ${clip(description, DESCRIPTION_CHARS)}`;

/**
 * The list of subagents for the system prompt. It is empty if there is only `general`, which the tool's description
 * covers.
 */
export function promptListing(profiles: Map<string, Profile>): string {
  if (profiles.size === 1 && profiles.get(GENERAL.id) === GENERAL) return "";
  const lines = ["Subagents for agent_spawn:"];
  let tokens = 0;
  for (const profile of profiles.values()) {
    tokens += estimateTokens(formatProfileLine(profile));
    if (tokens > LIST_TOKENS)
      return `${lines.join("\n")}\n…and ${profiles.size - lines.length + 1} more: see agent_list.`;
    lines.push(formatProfileLine(profile));
  }
  return lines.join("\n");
}
