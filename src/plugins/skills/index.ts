import { check, defineState, type Logger, type Plugin, type Tool, type Workspace } from "../../kit.ts";
import { createLibrary, type Library } from "./library.ts";
import type { LoadArgs } from "./load.ts";
import type { Proposal } from "./propose.ts";
import { type SkillsSettings, skillsSettings } from "./settings.ts";
import type { Skill } from "./skill.ts";

export { type SkillSource, type SkillsSettings, skillsSettings } from "./settings.ts";

const LOAD_SKILL = "load_skill";
const MAX_REMEMBERED = 10;

/** The skills that this session has loaded, the latest last. */
const loaded = defineState<string[]>("belay:skills.loaded", []);

const LOAD_INPUT = {
  type: "object",
  properties: { name: { type: "string" }, path: { type: "string" }, offset: { type: "integer", minimum: 0 } },
  required: ["name"],
};

const PROPOSE_INPUT = {
  type: "object",
  properties: {
    name: {
      type: "string",
      // llama.cpp's grammar has no \s, and one bad pattern leaves every tool of the request without a grammar.
      pattern: "^[^./\\\\ \\t\\r\\n][^/\\\\\\n]*$",
      maxLength: 64,
      description: "Such as quote-freight.",
    },
    description: { type: "string", maxLength: 1024, description: "What it does, and when to use it." },
    content: { type: "string", description: "Its whole instructions, in Markdown." },
    files: {
      type: "object",
      additionalProperties: { type: ["string", "null"] },
      description: "The text of its other files, by path; null deletes one.",
    },
    remove: { type: "boolean" },
  },
  required: ["name"],
  additionalProperties: false,
};

/** What Belay's own commands can ask of the plugin. */
export interface SkillsPlugin extends Plugin {
  allSkills(workspace: Workspace): Promise<Skill[]>;
}

/**
 * Lists skills in the prompt, and lets the model load one or propose a new one.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk" }), skills({ maxTokens: 1000 })];
 */
export function skills(settings: SkillsSettings = {}): Plugin {
  check.settings("skills", settings, skillsSettings);
  const { sources = [], maxTokens = 2000, cache } = settings;
  let library: Library;

  /** By each running turn's workspace. It is known only once every plugin has added its tools. */
  const turns = new WeakMap<Workspace, { canExecute: boolean }>();

  const load: Tool<LoadArgs> = {
    name: LOAD_SKILL,
    description: "Read a skill's instructions, or with path one of its files.",
    input: LOAD_INPUT,
    strict: true,
    effect: "read",
    subject: ({ name }) => name.trim(),
    async run(args, ctx) {
      const { workspace } = ctx;
      const view = await library.view(workspace);
      const canExecute = turns.get(workspace)?.canExecute ?? false;
      const content = await (await import("./load.ts")).loadSkill(args, view, { workspace, canExecute });
      const { name } = view.catalog.get(args.name)!.skill;
      const others = loaded.get(ctx).filter((each) => each !== name);
      loaded.set(ctx, [...others, name].slice(-MAX_REMEMBERED));
      return content;
    },
  };
  const deferredLoad = { ...load, deferred: true };
  const propose: Tool<Proposal> = {
    name: "propose_skill",
    description:
      "Propose a new skill (a procedure worth keeping), a change to one, or its removal. A person must approve it. In a change, what you leave out stays.",
    input: PROPOSE_INPUT,
    strict: true,
    effect: "idempotent",
    approval: true,
    deferred: true,
    subject: ({ name }) => name.trim(),
    run: async (proposal, { workspace }) =>
      (await import("./propose.ts")).applyProposal(proposal, await library.view(workspace), workspace),
  };

  const plugin: SkillsPlugin = {
    name: "skills",
    allSkills: async (workspace) => (await library.view(workspace)).catalog.all(),
    async start({ logger }) {
      const warn: Logger["warn"] = (fields, message) => logger.warn(fields, message);
      const locations = await Promise.all(
        sources.map(async (source) => (await import("./sources.ts")).openSource(source, cache, warn)),
      );
      library = createLibrary(
        locations.filter((location) => location !== undefined),
        maxTokens,
        warn,
      );
    },
    async prepare(ctx) {
      const { section: text, isEmpty } = (await library.view(ctx.workspace)).catalog;
      if (isEmpty) return { tools: [propose] };
      turns.set(ctx.workspace, { canExecute: false });
      if (!text) return { tools: [deferredLoad, propose] };
      return { tools: [load, propose], sections: [{ source: "skills", text, requires: LOAD_SKILL }] };
    },
    arrangeTools({ tools }, ctx) {
      const turn = turns.get(ctx.workspace);
      if (turn) turn.canExecute = tools.some(({ tool }) => tool.name === "execute");
      return undefined;
    },
    afterCompaction(ctx) {
      const names = loaded.get(ctx);
      if (!names.length) return undefined;
      return `Skills that you loaded earlier: ${names.join(", ")}. If you are still following one and no longer see its instructions, call ${LOAD_SKILL} again.`;
    },
    stop: () => library?.close(),
  };
  return plugin;
}
