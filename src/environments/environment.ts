import { DEFINITION, type Environment, type Files } from "../core/workspace.ts";
import type { Folder } from "./local/confine.ts";
import type { Tree } from "./local/files.ts";
import { beneathAny, isDefinition } from "./paths.ts";
import type { Runner } from "./runner.ts";

export interface Parts {
  files: Tree;
  sandboxed: boolean;
  /** Whether the agent's definition is read from here. */
  defines: boolean;
  /** Lends the layers as folders on this machine, the uppermost first. */
  onDisk<T>(use: (layers: Folder[]) => Promise<T>): Promise<T>;
  exec: Environment["exec"];
  runner(): Promise<Runner>;
}

/** The definition's paths, and those that they are links to. */
function definitionTargets(files: Tree): string[] {
  return DEFINITION.flatMap((name) => {
    try {
      return files.resolve(name);
    } catch {
      return [];
    }
  });
}

export function environment({ files, sandboxed, defines, onDisk, exec, runner }: Parts): Environment {
  const { resolve, ...plain } = files;
  const searcher = async () => (await import("./search.ts")).searcher(files, onDisk, (await runner()).jail);
  return {
    ...(plain satisfies Files),
    sandboxed,
    exec,
    glob: async (pattern, options) => (await searcher()).glob(pattern, options),
    grep: async (options) => (await searcher()).grep(options),
    async locate(asked) {
      const path = resolve(asked);
      const spelled = asked.replace(/^(\.\/)+/, "");
      const named = isDefinition(path) || (isDefinition(spelled) && !spelled.includes(".."));
      return { path, defines: defines && (named || beneathAny(definitionTargets(files))(path)) };
    },
  };
}
