// Characters that a model types in their ASCII form, because it cannot see the difference.

const ASCII_FORMS: [RegExp, string][] = [
  [/[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]/g, " "],
  [/[\u2018-\u201b]/g, "'"],
  [/[\u201c-\u201f]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, "-"],
];

/** The same text for spellings that look the same. Accents are composed, so the length may change. */
export function foldLookAlikes(text: string): string {
  return ASCII_FORMS.reduce((folded, [pattern, ascii]) => folded.replace(pattern, ascii), text.normalize("NFC"));
}

/** The same text for lines that differ only by look-alikes, indentation and trailing spaces. */
export const lineKey = (line: string): string => foldLookAlikes(line).trim();

const TOKEN = /[^\S\n]*\n|[^\S\n]+|[\p{L}\p{N}\p{M}]+|.\p{M}*/gsu;
const MAX_CHANGED_TOKENS = 2000;

/**
 * `replacement`, with the file's own characters wherever it repeats `written`. `real` is the file's text that `written`
 * looks like.
 */
export async function keepRealCharacters(written: string, real: string, replacement: string): Promise<string> {
  const tokensOf = (text: string): string[] => text.match(TOKEN) ?? [];
  const [writtenTokens, realTokens] = [tokensOf(written), tokensOf(real)];
  if (written === real || writtenTokens.length !== realTokens.length) return replacement;
  const { diffArrays } = await import("diff");
  const changes = diffArrays(writtenTokens, tokensOf(replacement), { maxEditLength: MAX_CHANGED_TOKENS });
  if (!changes) return replacement;
  let result = "";
  let at = 0;
  for (const { added, removed, value } of changes) {
    if (!removed) result += (added ? value : realTokens.slice(at, at + value.length)).join("");
    if (!added) at += value.length;
  }
  return result;
}
