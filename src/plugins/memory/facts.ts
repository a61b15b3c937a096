import { linesOf } from "./notes.ts";

const LIST_ITEM = /^\s*(?:[-*+•]\s+|\d+[.)]\s+|\d+、\s*)(?=\S)/;
const NOTHING = /^\W*(?:none|nothing|n\/a|no (?:new |lasting )?facts?|无|没有)[\s.。*_)）]*$/i;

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

const isFact = (line: string) => LIST_ITEM.test(line) && !NOTHING.test(line.replace(LIST_ITEM, ""));

/** The list items of a model's answer. Anything else in it is talk, such as "there is nothing to save". */
export function factsIn(answer: string): string[] {
  const facts = linesOf(answer).filter((line) => isFact(line) && withoutSecrets(line) === line);
  return [...new Set(facts.map(noteOf))];
}

/** A model's answer as the text of `MEMORY.md`; empty if it lists nothing, as with a refusal or an apology. */
export function documentIn(answer: string): string {
  const text = answer.trim().replace(/^```\w*\n([\s\S]*)\n```$/, "$1");
  return linesOf(text).some(isFact) ? text.trim() : "";
}
