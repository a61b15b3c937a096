import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { hideFromGit } from "../../lib/hide-from-git.ts";

export const MODULE_PATH = /\.[cm]?[jt]s$/;

const ours = createRequire(import.meta.url);

/** A user's module imports the running copy of Belay, so that both share one BelayError class. Each entry loads on use. */
function belayModules(): Record<string, unknown> {
  const names = ["", "/plugins", "/server", "/client", "/testing"].map((entry) => `belay-harness${entry}`);
  return Object.defineProperties(
    {},
    Object.fromEntries(names.map((name) => [name, { enumerable: true, get: () => ours(name) }])),
  );
}

function zodUnlessInstalled(folder: string): Record<string, string> {
  try {
    createRequire(join(folder, "belay.yaml")).resolve("zod");
    return {};
  } catch {
    return { zod: dirname(ours.resolve("zod/package.json")) };
  }
}

/** Gives the function that loads a .ts or .js file's default export. Its errors are worded to follow the option's name. */
export function moduleLoader(folder: string): (file: string) => Promise<unknown> {
  const cache = join(folder, ".belay", "cache");
  const create = async () => {
    hideFromGit(cache);
    return (await import("jiti")).createJiti(join(folder, "belay.yaml"), {
      virtualModules: belayModules(),
      alias: zodUnlessInstalled(folder),
      nativeModules: ["zod"],
      // Not the shared temporary folder, where another user could put code.
      fsCache: cache,
      tsconfigPaths: existsSync(join(folder, "tsconfig.json")),
      interopDefault: true,
    });
  };
  let jiti: ReturnType<typeof create> | undefined;
  return async (file) => {
    jiti ??= create();
    const loader = await jiti;
    if (!loader.esmResolve(file, { try: true })) throw new Error(`names ${file}, which does not exist`);
    return loader.import(file, { default: true }).catch((error) => {
      const said = messageOf(error).replace(/\nRequire stack:.*/s, "");
      throw new Error(`names ${file}, which failed to load: ${said.replace(/\s*\n\s*/g, " ")}`);
    });
  };
}
