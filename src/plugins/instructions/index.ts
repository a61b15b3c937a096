import {
  createVersionCache,
  type Environment,
  type FileInfo,
  type Files,
  findFile,
  headTokens,
  type Logger,
  type Plugin,
  readTextFile,
} from "../../kit.ts";
import { environment } from "./environment.ts";
import { folderInstructions, noteReadFolders } from "./folders.ts";
import { findInstructionFile } from "./instruction-file.ts";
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
 * those files itself, set `listKnowledge` to `false`. It also tells the model where it works, and shows the instructions
 * of a project's folders, unless `folders` is `false`.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk" }), instructions()];
 */
export function instructions(settings: { listKnowledge?: boolean; folders?: boolean } = {}): Plugin {
  const { listKnowledge: lists = true, folders: showsFolders = true } = settings;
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

  const readSection = async (folder: Folder, file: FileInfo | undefined) => ({
    source: folder.source,
    text: file ? await cached(folder.id, `${file.path}\n${file.version}`, () => readAgentsFile(folder, file)) : "",
  });

  async function readProject(files: Environment) {
    const file = await findInstructionFile(files, "");
    const source = `${/claude\.md$/i.test(file?.path ?? "") ? "CLAUDE.md" : "AGENTS.md"} (project)`;
    return { ...(await readSection({ id: `project ${files.folder}`, source, files }, file)), knowledge: [] };
  }

  async function readFolder(folder: Folder) {
    const listing = await folder.files.list("");
    const file = await findFile(folder.files, listing, "AGENTS.md");
    return { ...(await readSection(folder, file)), knowledge: lists ? await listKnowledge(folder.files, listing) : [] };
  }

  return {
    name: "instructions",
    contextSources: showsFolders ? [environment, folderInstructions] : [environment],
    middleware: showsFolders ? [noteReadFolders] : [],
    start(host) {
      logger = host.logger;
    },
    async prepare({ workspace: { id, shared, own, project } }) {
      const folders = await Promise.all([
        readFolder({ id: "shared", source: "AGENTS.md", files: shared }),
        ...(own ? [readFolder({ id: `room ${id}`, source: "AGENTS.md (room)", files: own })] : []),
        ...(project ? [readProject(project)] : []),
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
