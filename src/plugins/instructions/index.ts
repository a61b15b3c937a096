import {
  createVersionCache,
  type FileInfo,
  type Files,
  findFile,
  headTokens,
  type Logger,
  type Plugin,
  readTextFile,
} from "../../kit.ts";
import { knowledgeIndex, listKnowledge } from "./knowledge.ts";

/** The limit for each `AGENTS.md`. */
const MAX_TOKENS = 10_000;
const CACHED_FILES = 1000;

/** A folder that may hold an `AGENTS.md`: the workspace, a room or the project. */
interface Folder {
  /** The folder's key in the cache. */
  id: string;
  /** The name under which the bill lists this text. */
  source: string;
  files: Files;
}

/**
 * `AGENTS.md` and a list of the files in `knowledge/`, in the system prompt. Beside `knowledge()`, which describes
 * those files itself, set `listKnowledge` to `false`.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk" }), instructions()];
 */
export function instructions({ listKnowledge: lists = true }: { listKnowledge?: boolean } = {}): Plugin {
  const cached = createVersionCache<string>(CACHED_FILES);
  let logger: Logger | undefined;

  async function readAgentsFile({ source, files }: Folder, file: FileInfo): Promise<string> {
    const fullText = (await readTextFile(files, file.path)).trim();
    const text = headTokens(fullText, MAX_TOKENS);
    if (text.length === fullText.length) return text;
    logger?.warn(
      { file: source, maxTokens: MAX_TOKENS },
      `${source} is over its budget of ${MAX_TOKENS} tokens, so its end is left out. Move details to knowledge/ or a skill.`,
    );
    return `${text}\n[The rest of ${file.path} is left out: it is over ${MAX_TOKENS} tokens.]`;
  }

  async function readFolder(folder: Folder, withKnowledge: boolean) {
    const listing = await folder.files.list("");
    const file = await findFile(folder.files, listing, "AGENTS.md");
    const text = file
      ? await cached(folder.id, `${file.path}\n${file.version}`, () => readAgentsFile(folder, file))
      : "";
    return { source: folder.source, text, knowledge: withKnowledge ? await listKnowledge(folder.files, listing) : [] };
  }

  return {
    name: "instructions",
    start(host) {
      logger = host.logger;
    },
    async prepare({ workspace: { id, shared, own, project } }) {
      const folders = await Promise.all([
        readFolder({ id: "shared", source: "AGENTS.md", files: shared }, lists),
        ...(own ? [readFolder({ id: `room ${id}`, source: "AGENTS.md (room)", files: own }, lists)] : []),
        ...(project
          ? [readFolder({ id: `project ${project.folder}`, source: "AGENTS.md (project)", files: project }, false)]
          : []),
      ]);
      // Show equal texts once: the project may be the workspace itself, and a room's file may be a copy.
      const sections = folders
        .filter(({ text }, index) => text && folders.findIndex((other) => other.text === text) === index)
        .map(({ source, text }) => ({ source, text }));
      const paths = folders.flatMap(({ knowledge }) => knowledge);
      if (paths.length) sections.push({ source: "knowledge/", text: knowledgeIndex(paths) });
      return sections.length ? { sections } : undefined;
    },
  };
}
