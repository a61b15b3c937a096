import { statSync } from "node:fs";
import { messageOf, type Problem } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { isProvider } from "../../environments/settings.ts";
import type { Path } from "../../lib/check.ts";
import { isAiSdkEmbedding } from "../../models/embedding/check.ts";
import { MODULE_PATH } from "./modules.ts";

/** The options that name a module. `locals` is a function, and the others are lists. */
export const MODULE_OPTIONS = ["tools", "middleware", "plugins", "contextSources", "locals"];

/** The options whose module exports one function, or one provider. Any other module exports a list. */
const FUNCTION_OPTIONS = ["locals", "timeZone", "embedding", "authenticate", "headers", "project", "sandbox"];

/** A folder may be named like a module, as `three.js` is. */
const namesModule = (path: unknown) =>
  typeof path === "string" && MODULE_PATH.test(path) && !statSync(path, { throwIfNoEntry: false })?.isDirectory();

interface Reading {
  /** The default export of a module that the setting at `path` names. */
  loadFile(file: string, path: Path): Promise<unknown>;
  /** Whether this command uses the setting. If not, its module is not loaded. */
  needed(path: Path): boolean;
  problems: Problem[];
}

export interface ModuleOptions {
  /** What the module or modules in one setting export. A fault is added to `problems`. */
  load(value: unknown, path: Path): Promise<unknown>;
  /** Replaces each of an agent's options that names a module with what that exports. */
  loadInto(options: Record<string, unknown>, at: Path): Promise<void>;
}

export function createModuleOptions({ loadFile, needed, problems }: Reading): ModuleOptions {
  async function loadModules(value: unknown, path: Path): Promise<unknown> {
    const refuse = (message: string) => void problems.push({ path, message });
    const isList = !FUNCTION_OPTIONS.includes(String(path.at(-1))) && path.at(-2) !== "quota";
    const files = isList ? [value].flat() : [value];
    if (!files.every((each) => typeof each === "string" && each)) {
      return refuse(`must be the path of a .ts or .js module${isList ? ", or a list of them" : ""}`);
    }
    if (!needed(path)) return undefined;
    const loaded: unknown[] = [];
    for (const each of files as string[]) {
      try {
        const exported = await loadFile(each, path);
        const isCallable =
          typeof exported === "function" || (path.at(-1) === "embedding" && isAiSdkEmbedding(exported));
        if (path.at(-1) === "sandbox") {
          if (isProvider(exported)) loaded.push(exported);
          else refuse(`names ${each}, whose default export must be a SandboxProvider: export default { open }`);
        } else if (isList ? Array.isArray(exported) : isCallable) loaded.push(exported);
        else
          refuse(
            `names ${each}, whose default export must be ${isList ? "a list: export default [...]" : "a function"}`,
          );
      } catch (error) {
        refuse(messageOf(error));
      }
    }
    return isList ? loaded.flat() : loaded[0];
  }

  /** A capability's settings, with a function for each server's `headers` that name a module. */
  async function withHeaderModules(settings: unknown, path: Path): Promise<unknown> {
    if (!isRecord(settings) || !isRecord(settings.servers)) return settings;
    const servers = { ...settings.servers };
    for (const [name, server] of Object.entries(servers)) {
      if (!isRecord(server) || typeof server.headers !== "string") continue;
      servers[name] = { ...server, headers: await loadModules(server.headers, [...path, "servers", name, "headers"]) };
    }
    return { ...settings, servers };
  }

  async function loadInto(options: Record<string, unknown>, at: Path): Promise<void> {
    for (const option of MODULE_OPTIONS) {
      if (option in options) options[option] = await loadModules(options[option], [...at, option]);
    }
    if (typeof options.embedding === "string" && MODULE_PATH.test(options.embedding)) {
      options.embedding = await loadModules(options.embedding, [...at, "embedding"]);
    }
    if (namesModule(options.project)) options.project = await loadModules(options.project, [...at, "project"]);
    if (namesModule(options.sandbox)) options.sandbox = await loadModules(options.sandbox, [...at, "sandbox"]);
    for (const option of ["mcp", "openApi"]) {
      if (options[option]) options[option] = await withHeaderModules(options[option], [...at, option]);
    }
    const { clock } = options;
    if (isRecord(clock) && MODULE_PATH.test(String(clock.timeZone))) {
      options.clock = { ...clock, timeZone: await loadModules(clock.timeZone, [...at, "clock", "timeZone"]) };
    }
    if (isRecord(options.quota)) {
      const quotas: Record<string, unknown> = { ...options.quota };
      for (const [who, quota] of Object.entries(quotas)) {
        if (typeof quota === "string") quotas[who] = await loadModules(quota, [...at, "quota", who]);
      }
      options.quota = quotas;
    }
  }

  return { load: loadModules, loadInto };
}
