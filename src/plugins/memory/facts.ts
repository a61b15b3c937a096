import { queryTerms } from "../../kit.ts";
import { linesOf } from "./notes.ts";

const LIST_ITEM = /^\s*(?:[-*+•]\s+|\d+[.)]\s+|\d+、\s*)(?=\S)/;
const NOTHING =
  /^[^\p{L}\p{N}]*(?:(?:none|nothing|null|n\/a|no[_ ]reply|no|ok|okay|done|sure|好的?|收到|暂?无|没有)|(?:no|nothing) (?:(?:new|lasting|durable|important|relevant) )*(?:(?:facts?|information|memories|changes?)(?: .*)?|(?:to|worth) (?:sav|remember|extract|record|not|add|merg).*|new)|(?:暂?无|没有)(?:新|值得|需要|可以?)[^，,]*(?:事实|信息|内容|记忆))[^\p{L}\p{N}]*$/iu;
/** A model that speaks of itself or of its task. */
const TALK =
  /^[^\p{L}\p{N}]*(?:(?:sorry|unfortunately|as an ai|none|i|there (?:is|are|was|were) (?:no|nothing)|let me know|here (?:is|are)|the conversation)\b|很?抱歉|对不起|我(?:无法|不能|没有)|以下是|对话中)/iu;
/** It echoes the start of its prompt, which would pass for a merge that kept only the first few facts. */
const FAKE_MODEL = /^This is fake:fake, not a real model/;
/** A heading, a fence, a rule, a table's ruling, or a line that leads in to others. */
const FRAME = /^\s*(?:#{1,6}\s|```)|^[^\p{L}\p{N}]*$|[:：][*_\s]*$/u;

// Only shapes that are nearly always credentials. The model is told to leave out the rest.
const SECRETS = new RegExp(
  [
    "-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,20}-----)?",
    String.raw`\b(?:sk[-_]|rk_live_|gsk_|xai-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AIza)(?=[\w-]{0,64}\d)[\w-]{16,}`,
    String.raw`\b(?:AKIA|ASIA|LTAI)[A-Za-z\d]{12,}`,
    String.raw`(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}`,
    String.raw`(?<=\bBearer )[\w.~+/=-]{20,}`,
    String.raw`(?<=://[^\s:/@]{1,64}:)[^\s/@]{1,256}(?=@)`,
  ].join("|"),
  "g",
);

export const withoutSecrets = (text: string): string => text.replace(SECRETS, "[secret]");

/** One line of the notes. */
export const noteOf = (fact: string): string => `- ${fact.replace(LIST_ITEM, "").replace(/\s+/g, " ").trim()}`;

const isListedFact = (line: string) => LIST_ITEM.test(line) && !NOTHING.test(line.replace(LIST_ITEM, ""));

const isProseFact = (line: string) => ![LIST_ITEM, FRAME, TALK, NOTHING].some((shape) => shape.test(line));

/** Around a list, prose is only talk. An answer with no list is read as one fact a line, unless it opens by declining. */
function factLines(answer: string): string[] {
  if (FAKE_MODEL.test(answer)) return [];
  const lines = linesOf(answer);
  if (lines.some((line) => LIST_ITEM.test(line))) return lines.filter(isListedFact);
  const said = lines.filter((line) => !FRAME.test(line));
  return said.length && isProseFact(said[0]!) ? said.filter(isProseFact) : [];
}

/** The facts in a model's answer, as notes. */
export function factsIn(answer: string): string[] {
  const facts = factLines(answer).filter((line) => withoutSecrets(line) === line);
  return [...new Set(facts.map(noteOf))];
}

/** A model's answer as the merge of the lines `given`; empty if it states nothing, as with a refusal or an apology. */
export function documentIn(answer: string, given: readonly string[]): string {
  const whole = answer.replace(/\r\n?/g, "\n").trim();
  const text = (/^(?:.*[:：]\s*\n)?```\w*\n([\s\S]*)\n```(?:\s*\n.*)?$/.exec(whole)?.[1] ?? whole).trim();
  const facts = factLines(text);
  if (!facts.length) return "";
  if (facts.some(isListedFact)) return text;
  // Prose that repeats little of what it was given may be a translation or a remark, so it replaces nothing.
  const known = new Set(queryTerms(given.join("\n")));
  const terms = queryTerms(facts.join("\n"));
  const isMerge = terms.filter((term) => known.has(term)).length * 3 >= terms.length;
  return isMerge ? text : [...given, text].join("\n");
}
