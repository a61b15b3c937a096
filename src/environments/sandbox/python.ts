import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { BelayError } from "../../core/errors.ts";

interface VirtualEnvironment {
  root: string;
  /** The environment, and the parts of the Python installation that it was made from. */
  folders: string[];
}

export function findVirtualEnvironment(path: string): VirtualEnvironment {
  const root = resolve(path);
  const [config, python] = [join(root, "pyvenv.cfg"), join(root, "bin/python")];
  if (!existsSync(config) || !existsSync(python)) {
    throw new BelayError(
      "sandbox_error",
      `sandbox.python must name a Python virtual environment, but ${root} has no pyvenv.cfg or no working bin/python. Make one with: python3 -m venv ${root}`,
    );
  }
  const home = /^home\s*=\s*(.+?)\s*$/m.exec(readFileSync(config, "utf8"))?.[1];
  // The two differ when the interpreter was reached through a link, as uv's and pyenv's are.
  const programs = [dirname(realpathSync(python)), ...(home ? [home] : [])];
  const installed = programs.flatMap((bin) => [bin, join(bin, "../lib"), join(bin, "../lib64")]);
  return { root, folders: [...new Set([root, ...installed])].filter(existsSync) };
}
