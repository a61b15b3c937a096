import { clip, frontMatter, translateToolName } from "../../kit.ts";

/**
 * A subagent's definition. A copy is stored with each child, so editing the file does not change a child that has
 * started.
 */
export type Profile = {
  id: string;
  description: string;
  instructions?: string;
  tools?: string[];
  without?: string[];
  model?: string;
  steps?: number;
};

/**
 * Translates Claude Code's tool names to ours. The written name is kept too, because a user's own tool may be called
 * `read`.
 */
function toolNames(written: string[]): string[] {
  return written.flatMap((each) => {
    const name = each.replace(/\(.*$/s, "");
    const translated = translateToolName(name);
    if (!translated) return [name];
    return name.startsWith("mcp__") ? [translated] : [name, translated];
  });
}

function parseSteps(value: unknown): number | undefined {
  const written = frontMatter.text(value);
  if (written === undefined) return undefined;
  const steps = Number(written.normalize("NFKC"));
  if (Number.isInteger(steps) && steps > 0) return steps;
  throw new Error(`steps must be a whole number above 0, not "${clip(written, 20)}"`);
}

/**
 * Throws an error that says what is wrong with the file. A project's file is named by its `name`, as in Claude Code. Its
 * `model` is ignored, so that a repository cannot choose where the conversation is sent.
 */
export async function readProfile(fileName: string, source: string, inProject = false): Promise<Profile> {
  const { fields, body } = await frontMatter.parse(source);
  const description = frontMatter.text(fields.description);
  if (!description) throw new Error("it needs a description in its front matter");
  const written = fields.tools ?? fields["allowed-tools"];
  const { on, off } = frontMatter.names(written);
  const without = toolNames([...off, ...frontMatter.names(fields.disallowedtools).on]);
  // `tools: []` means none, while a blank field, or a map that only switches some off, leaves the parent's.
  const hasAllowList = on.length > 0 || Array.isArray(written);
  const model = inProject ? undefined : frontMatter.text(fields.model);
  const name = inProject ? frontMatter.text(fields.name) : undefined;
  return {
    id: name && /^[\p{L}\p{N}_-]{1,64}$/u.test(name) ? name : fileName,
    description,
    instructions: body.trim() || undefined,
    tools: hasAllowList ? toolNames(on) : undefined,
    without: without.length ? without : undefined,
    model: model?.toLowerCase() === "inherit" ? undefined : model,
    steps: parseSteps(fields.steps ?? fields.maxiters ?? fields.maxturns),
  };
}
