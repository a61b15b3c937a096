export const LIST_ITEM = /^\s*(?:[-*+•]\s+|\d+[.)]\s+|\d+、\s*)(?=\S)/;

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

/** Formats a fact as one line of the notes. */
export const formatNote = (fact: string): string => `- ${fact.replace(LIST_ITEM, "").replace(/\s+/g, " ").trim()}`;
