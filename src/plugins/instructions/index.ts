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
import { knowledgeIn, knowledgeIndex } from "./knowledge.ts";

/** For each `AGENTS.md`. */
const MAX_TOKENS = 10_000;
const CACHED_FILES = 1000;

interface Layer {
  /** Tells this folder from others, in the cache. */
  id: string;
  /** The line of the bill. */
  source: string;
  files: Files;
}

/** `AGENTS.md` and an index of `knowledge/`, in the system prompt. */
export function instructions(): Plugin {
  const cached = createVersionCache<string>(CACHED_FILES);
  let logger: Logger | undefined;

  async function read({ source, files }: Layer, file: FileInfo): Promise<string> {
    const whole = (await readTextFile(files, file.path)).trim();
    const text = headTokens(whole, MAX_TOKENS);
    if (text.length === whole.length) return text;
    logger?.warn(
      { file: source, maxTokens: MAX_TOKENS },
      `${source} is over its budget of ${MAX_TOKENS} tokens, so its end is left out. Move details to knowledge/ or a skill.`,
    );
    return `${text}\n[The rest of ${file.path} is left out: it is over ${MAX_TOKENS} tokens.]`;
  }

  async function survey(layer: Layer, withKnowledge: boolean) {
    const listing = await layer.files.list("");
    const file = await findFile(layer.files, listing, "AGENTS.md");
    const text = file ? await cached(layer.id, `${file.path}\n${file.version}`, () => read(layer, file)) : "";
    return { source: layer.source, text, knowledge: withKnowledge ? await knowledgeIn(layer.files, listing) : [] };
  }

  return {
    name: "instructions",
    start(host) {
      logger = host.logger;
    },
    async prepare({ workspace: { id, shared, own, project } }) {
      const layers = await Promise.all([
        survey({ id: "shared", source: "AGENTS.md", files: shared }, true),
        ...(own ? [survey({ id: `room ${id}`, source: "AGENTS.md (room)", files: own }, true)] : []),
        ...(project ? [survey({ id: "project", source: "AGENTS.md (project)", files: project }, false)] : []),
      ]);
      // The project may be the workspace itself, and a room's file may be a plain copy.
      const sections = layers
        .filter(({ text }, index) => text && layers.findIndex((other) => other.text === text) === index)
        .map(({ source, text }) => ({ source, text }));
      const paths = layers.flatMap(({ knowledge }) => knowledge);
      if (paths.length) sections.push({ source: "knowledge/", text: knowledgeIndex(paths) });
      return sections.length ? { sections } : undefined;
    },
  };
}
