// Reads the parts of the manual's pages that tests check.

/** The links to other files and headings. Web addresses, and text in code, are left out. */
export function linksIn(page: string) {
  const prose = page.replace(/```.*?```|`[^`\n]*`/gs, "");
  const links = prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g);
  return [...links].map(([link, file, anchor]) => ({ link, file, anchor }));
}

/** The fenced blocks, in order. `file` is the name in a block's first line, if that is a comment with a name alone. */
export function codeBlocksIn(page: string) {
  return [...page.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, code]) => ({
    language: language!,
    code: code!,
    file: /^(?:\/\/|#) ([\w/-]*\.\w+)\n/.exec(code!)?.[1],
  }));
}
