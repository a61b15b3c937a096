// A fork whose room is not its original's needs its own copies of the files that were attached or handed back.
import { attachmentsIn } from "../../core/attachments.ts";
import { hasCode } from "../../core/errors.ts";
import type { SessionKey } from "../../core/store.ts";
import type { Workspace } from "../../core/workspace.ts";
import type { Entry, Fact } from "../../session/facts.ts";
import type { Runtime } from "../runtime.ts";
import { messagesWithParts } from "./images.ts";

function pathsIn(fact: Fact): string[] {
  if (fact.type === "file") return [fact.file.path];
  const attachments = messagesWithParts(fact).flatMap(({ content }) => attachmentsIn(content));
  return attachments.flatMap(({ path }) => path ?? []);
}

/** Passes the entries on, and adds the paths of their attached and shared files to `paths`. */
export async function* notingFiles(entries: AsyncIterable<Entry>, paths: Set<string>): AsyncGenerator<Entry> {
  for await (const entry of entries) {
    for (const path of entry.facts.flatMap(pathsIn)) paths.add(path);
    yield entry;
  }
}

async function copyFile(from: Workspace, to: Workspace, path: string): Promise<void> {
  if ((await from.locate?.(path))?.defines) return;
  await to.write(path, await from.readBytes(path), { ifVersion: null });
}

export async function copyFilesToFork(runtime: Runtime, from: SessionKey, to: SessionKey, paths: Set<string>) {
  if (!paths.size || !runtime.definition.plugins.some((plugin) => plugin.workspace)) return;
  const roomOf = ({ userId, sessionId }: SessionKey) =>
    runtime.services.workspace({ userId: userId || undefined, sessionId });
  const [source, target] = [roomOf(from), roomOf(to)];
  if (source.id === target.id) return;
  for (const path of paths) {
    await copyFile(source, target, path).catch((error) => {
      if (hasCode(error, "not_found") || hasCode(error, "conflict")) return;
      runtime.services.logger.warn({ err: error, sessionId: to.sessionId }, "A file was not copied to a fork");
    });
  }
}
