import { mkdir, readdir, readFile, realpath, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";
import { messageOf } from "../../core/errors.ts";
import { digest } from "../../lib/digest.ts";
import type { Invocation } from "../arguments.ts";
import { DATA_FOLDER, hasForeignDataFolder } from "../data-folder.ts";
import { note } from "../output.ts";
import { launcher } from "../suggested-commands.ts";
import { escapeControls } from "../terminal-text.ts";

const WORKSPACES = `${DATA_FOLDER}/workspaces`;

/** The working folder's files that can start a program, widen a permission or send a key elsewhere. */
async function settingsFiles(): Promise<string[]> {
  const agents = await readdir(WORKSPACES).catch(() => []);
  // Someone else's store holds sessions, each with its project and its remembered approvals.
  const data = hasForeignDataFolder() ? [`${DATA_FOLDER}/`] : agents.map((name) => `${WORKSPACES}/${name}/tools.json`);
  const paths = ["belay.yaml", "belay.yml", ".env", ...data];
  const found = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  // A Python virtual environment is often a folder named .env.
  return paths.filter((path, index) => (path === ".env" ? found[index]?.isFile() : found[index]));
}

/** It is outside the folder, so that a repository cannot bring its own answer. */
function statePath(folder: string): string {
  const given = process.env.XDG_STATE_HOME;
  const state = given && isAbsolute(given) ? given : join(homedir(), ".local", "state");
  return join(state, "belay", "folders", digest(folder, 32));
}

async function readAnswer(file: string): Promise<boolean | undefined> {
  try {
    const { trusted } = JSON.parse(await readFile(file, "utf8"));
    return typeof trusted === "boolean" ? trusted : undefined;
  } catch {
    return undefined;
  }
}

/** `undefined` if the input ends first. */
async function askYesOrNo(question: string): Promise<boolean | undefined> {
  const lines = createInterface({ input: process.stdin, terminal: false });
  try {
    process.stderr.write(question);
    for await (const line of lines) {
      // Full-width letters, from a Chinese input method, count too.
      const word = line.normalize("NFKC").trim().toLowerCase();
      if (/^(y|yes|n|no)$/.test(word)) return word.startsWith("y");
      process.stderr.write("Type y or n, then Enter: ");
    }
    return undefined;
  } finally {
    lines.close();
  }
}

/** Whether the working folder's own settings may be loaded. The person is asked once for each folder. */
async function mayLoadFolderSettings(folder: string): Promise<boolean> {
  const files = await settingsFiles();
  if (!files.length) return true;
  const names = escapeControls(files.join(", "));
  const file = `${statePath(folder)}.json`;
  const earlier = await readAnswer(file);
  if (earlier === false) note(`Not loading ${names}, as you answered. To be asked again, delete\n${file}`);
  if (earlier !== undefined) return earlier;

  note(`${escapeControls(folder)} has settings of its own: ${names}.`);
  note("They can run programs, allow commands, and send your keys to another server.");
  const trusted = await askYesOrNo("Do you trust this folder, and load them? [y/n] ");
  if (trusted === undefined) return false;
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(file, `${JSON.stringify({ folder, trusted })}\n`);
  } catch (error) {
    note(`warning: the answer cannot be saved (${messageOf(error)}). ${launcher()} chat --config . does not ask.`);
  }
  return trusted;
}

/** The command line as it is, or else changed so that it uses nothing of the working folder's. */
export async function withFolderTrust(invocation: Invocation): Promise<Invocation> {
  const folder = await realpath(".");
  if (await mayLoadFolderSettings(folder)) return invocation;
  const values = { ...invocation.values };
  if (hasForeignDataFolder()) {
    if (!process.env.BELAY_STORE) values.store ??= join(statePath(folder), "belay.db");
    if (!process.env.BELAY_WORKSPACE) values.workspace ??= join(statePath(folder), "workspace");
  }
  return { ...invocation, values, ignoresFolder: true };
}
