import { check, type Logger, PAGE_OFFSET_SCHEMA, type Plugin, type Tool } from "../../kit.ts";
import { createLibrary, type Library } from "./library.ts";
import type { LoadArgs } from "./load.ts";
import type { Proposal } from "./propose.ts";
import { type SkillsSettings, skillsSettings } from "./settings.ts";

export { type SkillSource, type SkillsSettings, skillsSettings } from "./settings.ts";

const LOAD_INPUT = {
  type: "object",
  properties: { name: { type: "string" }, path: { type: "string" }, offset: PAGE_OFFSET_SCHEMA },
  required: ["name"],
};

const PROPOSE_INPUT = {
  type: "object",
  properties: {
    name: {
      type: "string",
      pattern: "^[^./\\\\\\s][^/\\\\\\n]*$",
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

  const load: Tool<LoadArgs> = {
    name: "load_skill",
    description: "Read a skill's instructions, or with path one of its files.",
    input: LOAD_INPUT,
    effect: "read",
    subject: ({ name }) => name.trim(),
    run: async (args, { workspace }) =>
      (await import("./load.ts")).loadSkill(args, await library.view(workspace), workspace),
  };
  const propose: Tool<Proposal> = {
    name: "propose_skill",
    description:
      "Propose a new skill (a procedure worth keeping), a change to one, or its removal. A person must approve it. In a change, what you leave out stays.",
    input: PROPOSE_INPUT,
    effect: "idempotent",
    approval: true,
    deferred: true,
    subject: ({ name }) => name.trim(),
    run: async (proposal, { workspace }) =>
      (await import("./propose.ts")).applyProposal(proposal, await library.view(workspace), workspace),
  };
  const toolsWithSkills = [load, propose];
  const withoutSkills = { tools: [{ ...load, deferred: true }, propose] };

  return {
    name: "skills",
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
    async prepare({ workspace }) {
      const text = (await library.view(workspace)).catalog.section;
      return text
        ? { tools: toolsWithSkills, sections: [{ source: "skills", text, requires: load.name }] }
        : withoutSkills;
    },
    stop: () => library?.close(),
  };
}
