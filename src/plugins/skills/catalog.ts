import { clip, closestName, estimateTokens, headTokens, rankByWords } from "../../kit.ts";
import { keyOf, type Skill } from "./skill.ts";

const HEADING = "# Skills\nWhen a task fits a skill, read it with load_skill first.";
/** Descriptions are cut to these many tokens, one after another, until the list fits. */
const CUTS = [Infinity, 100, 60, 40, 25];
const MATCHES = 10;

export interface Entry {
  skill: Skill;
  /** Its place among the layers that the catalog was made from. */
  layer: number;
}

/** The skills that one caller has. */
export interface Catalog {
  /** For the system prompt; `undefined` when no skill is listed. */
  section: string | undefined;
  get(name: string): Entry | undefined;
  search(words: string): Skill[];
}

/** Later layers hide earlier ones. */
export function catalogOf(layers: (readonly Skill[])[], maxTokens: number): Catalog {
  const entries = new Map<string, Entry>();
  for (const [layer, skills] of layers.entries()) {
    for (const skill of skills) {
      if (skill.disabled) entries.delete(keyOf(skill.name));
      else entries.set(keyOf(skill.name), { skill, layer });
    }
  }
  // The nearest layer comes first, so that a user's own skills are the last to be cut.
  const listed = [...entries.values()]
    .filter(({ skill }) => !skill.unlisted)
    .sort((a, b) => b.layer - a.layer || (a.skill.name < b.skill.name ? -1 : 1))
    .map(({ skill }) => skill);

  return {
    section: listed.length ? sectionOf(listed, maxTokens) : undefined,
    get: (name) =>
      entries.get(keyOf(name)) ??
      [...entries.values()].find(({ skill }) => keyOf(`/${skill.dir}`).endsWith(`/${keyOf(name).replace(/^\//, "")}`)),
    search: (words) => search(listed, words),
  };
}

export function lineOf({ name, description }: Skill, maxTokens = Infinity): string {
  const kept = maxTokens === Infinity ? description : headTokens(description, maxTokens);
  return `- ${name}: ${kept}${kept.length < description.length ? "…" : ""}`;
}

function sectionOf(skills: Skill[], maxTokens: number): string {
  const rest = (count: number) =>
    `${count} more are not listed: give load_skill a few words as the name to search them all.`;
  let lines: string[] = [];
  for (const cut of CUTS) {
    lines = [];
    let room = maxTokens - estimateTokens(HEADING + rest(skills.length));
    for (const skill of skills) {
      const line = lineOf(skill, cut);
      room -= estimateTokens(line) + 2;
      if (room < 0) break;
      lines.push(line);
    }
    if (lines.length === skills.length) return [HEADING, ...lines].join("\n");
  }
  return [HEADING, ...lines, rest(skills.length - lines.length)].join("\n");
}

function search(skills: Skill[], words: string): Skill[] {
  const ranked = rankByWords(clip(words, 500), skills, ({ name, description }) => [name, description]);
  const meant = closestName(
    words,
    skills.map(({ name }) => name),
  );
  const near = skills.filter(({ name }) => name === meant);
  // Any short text is near any short name.
  const found = [...new Set(words.length > 4 ? [...near, ...ranked] : [...ranked, ...near])];
  return (found.length || skills.length > MATCHES ? found : skills).slice(0, MATCHES);
}
