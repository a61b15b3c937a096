import { type Environment, type FileInfo, findFile } from "../../kit.ts";

/** A repository could link its instructions to a file of secrets, such as `.env`. */
const TEXT_DOCUMENT = /\.(md|mdc|markdown|txt)$|rules$/i;

async function leadsToDocument(project: Environment, { path }: FileInfo): Promise<boolean> {
  return TEXT_DOCUMENT.test((await project.locate?.(path))?.path ?? path);
}

/** The instructions of one folder of a project: its `AGENTS.md`, or else its `CLAUDE.md`. */
export async function findInstructionFile(project: Environment, folder: string): Promise<FileInfo | undefined> {
  const listing = await project.list(folder);
  for (const name of ["AGENTS.md", "CLAUDE.md"]) {
    const file = await findFile(project, listing, folder ? `${folder}/${name}` : name);
    if (file && (await leadsToDocument(project, file))) return file;
  }
  const hasClaudeFolder = !folder && listing.some(({ path, kind }) => path === ".claude" && kind === "directory");
  return hasClaudeFolder ? findInstructionFile(project, ".claude") : undefined;
}
