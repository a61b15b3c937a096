import { clip, closestName, estimateTokens, headTokens, rankByWords } from "../../kit.ts";
import { type Skill, skillKey } from "./skill.ts";

const HEADING = "# Skills\nWhen a task fits a skill, read it with load_skill first.";
/** Token limits for a description. Each is tried in turn, until the whole list fits. */
const DESCRIPTION_LIMITS = [Infinity, 100, 60, 40, 25];
const MAX_MATCHES = 10;

export interface CatalogEntry {
  skill: Skill;
  /** The index of the layer that the skill comes from. */
  layer: number;
}

/** The skills that one caller has. */
export interface Catalog {
  /** For the system prompt; `undefined` when no skill is listed. */
  section: string | undefined;
  /** Whether there is no skill to load, not even an unlisted one. */
  isEmpty: boolean;
  /** Every skill, with those that the prompt leaves out. */
  all(): Skill[];
  get(name: string): CatalogEntry | undefined;
  search(words: string): Skill[];
}

/** Later layers hide earlier ones. */
export function createCatalog(layers: (readonly Skill[])[], maxTokens: number): Catalog {
  const entries = new Map<string, CatalogEntry>();
  for (const [layer, skills] of layers.entries()) {
    for (const skill of skills) {
      if (skill.disabled) entries.delete(skillKey(skill.name));
      else entries.set(skillKey(skill.name), { skill, layer });
    }
  }
  // The highest layer comes first, so that a user's own skills are the last to be left out.
  const listed = [...entries.values()]
    .filter(({ skill }) => !skill.unlisted)
    .sort((a, b) => b.layer - a.layer || (a.skill.name < b.skill.name ? -1 : 1))
    .map(({ skill }) => skill);

  return {
    section: listed.length ? promptSection(listed, maxTokens) : undefined,
    isEmpty: entries.size === 0,
    all: () => [...entries.values()].map(({ skill }) => skill),
    get(name) {
      const key = skillKey(name);
      // Models also name a skill by its folder, or by the end of its path.
      const pathEnd = `/${key.replace(/^\//, "")}`;
      return entries.get(key) ?? [...entries.values()].find(({ skill }) => skillKey(`/${skill.dir}`).endsWith(pathEnd));
    },
    search: (words) => search(listed, words),
  };
}

export function formatSkillLine({ name, description }: Skill, maxTokens = Infinity): string {
  const kept = maxTokens === Infinity ? description : headTokens(description, maxTokens);
  return `- ${name}: ${kept}${kept.length < description.length ? "…" : ""}`;
}

function promptSection(skills: Skill[], maxTokens: number): string {
  const moreNotice = (count: number) =>
    `${count} more are not listed: give load_skill a few words as the name to search them all.`;
  let lines: string[] = [];
  for (const limit of DESCRIPTION_LIMITS) {
    lines = [];
    let remaining = maxTokens - estimateTokens(HEADING + moreNotice(skills.length));
    for (const skill of skills) {
      const line = formatSkillLine(skill, limit);
      remaining -= estimateTokens(line) + 2;
      if (remaining < 0) break;
      lines.push(line);
    }
    if (lines.length === skills.length) return [HEADING, ...lines].join("\n");
  }
  return [HEADING, ...lines, moreNotice(skills.length - lines.length)].join("\n");
}

function search(skills: Skill[], words: string): Skill[] {
  const ranked = rankByWords(clip(words, 500), skills, ({ name, description }) => [name, description]);
  const closest = closestName(
    words,
    skills.map(({ name }) => name),
  );
  const similar = skills.filter(({ name }) => name === closest);
  // Rank a spelling match first only for a longer query. Any short text is a few edits from any short name.
  const found = [...new Set(words.length > 4 ? [...similar, ...ranked] : [...ranked, ...similar])];
  if (!found.length && skills.length <= MAX_MATCHES) return skills;
  return found.slice(0, MAX_MATCHES);
}
