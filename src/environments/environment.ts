import { DEFINITION, type Environment, type Files } from "../core/workspace.ts";
import type { OnDisk } from "./local/confine.ts";
import type { ResolvingFiles } from "./local/files.ts";
import { isDefinition, isUnderAny } from "./paths.ts";
import type { Runner } from "./runner.ts";
import { serversFileIn } from "./servers-file.ts";

interface EnvironmentParts {
  files: ResolvingFiles;
  sandboxed: boolean;
  /** Whether the agent's definition is read from here. */
  defines: boolean;
  onDisk: OnDisk;
  exec: Environment["exec"];
  runner(): Promise<Runner>;
}

/** The definition's paths, and those that they are links to. */
function definitionTargets(files: ResolvingFiles): string[] {
  return DEFINITION.flatMap((name) => {
    try {
      return files.resolve(name);
    } catch {
      return [];
    }
  });
}

export function createEnvironment({ files, sandboxed, defines, onDisk, exec, runner }: EnvironmentParts): Environment {
  const { resolve, ...plain } = files;
  async function findSecretPaths(): Promise<(path: string) => boolean> {
    const serversFile = defines ? await serversFileIn(files) : undefined;
    return isUnderAny(serversFile ? [serversFile] : []);
  }
  const searcher = async () =>
    (await import("./search/searcher.ts")).createSearcher(
      files,
      onDisk,
      (await runner()).jail,
      await findSecretPaths(),
    );
  return {
    ...(plain satisfies Files),
    sandboxed,
    exec,
    glob: async (pattern, options) => (await searcher()).glob(pattern, options),
    grep: async (options) => (await (await searcher()).search(options)).lines,
    search: async (options) => (await searcher()).search(options),
    async locate(asked) {
      const path = resolve(asked);
      const spelled = asked.replace(/^(\.\/)+/, "");
      const named = isDefinition(path) || (isDefinition(spelled) && !spelled.includes(".."));
      if (!defines || !(named || isUnderAny(definitionTargets(files))(path))) return { path, defines: false };
      return { path, defines: true, ...((await findSecretPaths())(path) && { isSecret: true }) };
    },
  };
}
