import { isRecord } from "../../core/json.ts";
import { type Path, pathText } from "../../lib/check.ts";
import type { ConfigFile } from "./file.ts";
import { asSettings } from "./model.ts";
import type { Override } from "./overrides.ts";

type Tree = Record<string, unknown>;

/** The top-level keys that are not agent options. */
const SECTIONS = ["server", "auth", "channels", "log", "agents"];

export interface Layered {
  /** Has only the keys in `SECTIONS`. Top-level agent options have been copied into each agent. */
  tree: Tree & { agents: Record<string, unknown> };
  /** Where the value at `path` was written, and what it is called there. */
  origin(path: Path): { place: string | undefined; name: string; folder: string; line: number };
}

const startsWith = (path: Path, start: Path) => start.every((step, index) => step === path[index]);

/** Removes keys that have no value, down to `depth` levels. */
function withoutEmpty(value: unknown, depth: number): unknown {
  if (!isRecord(value) || !depth) return value;
  const kept = Object.entries(value).filter(([, inner]) => inner !== null);
  return Object.fromEntries(kept.map(([key, inner]) => [key, withoutEmpty(inner, depth - 1)]));
}

/** Objects merge; a model is replaced whole, so that one model's key and address are never used for another. */
function merge(under: unknown, over: unknown): unknown {
  if (!isRecord(under) || !isRecord(over)) return over;
  const isModel = (key: string) => key === "model" || key === "embedding";
  const merged = Object.entries(over).map(([key, value]) => [key, isModel(key) ? value : merge(under[key], value)]);
  return { ...under, ...Object.fromEntries(merged) };
}

function setAt(tree: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  const holder = isRecord(tree) ? tree : {};
  const given = holder[step];
  const inner = step === "embedding" && typeof given === "string" ? asSettings(given, rest[0] === "baseURL") : given;
  if (step !== "model" || !rest.length) return { ...holder, [step]: setAt(inner, rest, value) };
  // A setting of the model goes to the first of a list, and leaves its fallbacks alone.
  const [first, ...fallbacks] = [inner].flat();
  const changed = setAt(asSettings(first, rest[0] === "baseURL"), rest, value);
  return { ...holder, model: fallbacks.length ? [changed, ...fallbacks] : changed };
}

export function agentNames(file: ConfigFile | undefined): string[] {
  const names = isRecord(file?.tree.agents) ? Object.keys(file.tree.agents) : [];
  return names.length ? names : [typeof file?.tree.name === "string" ? file.tree.name : "agent"];
}

/** The file, then each override in turn. */
export function mergeLayers(file: ConfigFile | undefined, names: string[], overrides: Override[]): Layered {
  const { server, auth, channels, log, agents, $schema: _, ...shared } = file?.tree ?? {};
  const options = (name: string) => (isRecord(agents) ? agents[name] : agents) ?? {};
  const own = names.map((name) => [name, merge(withoutEmpty(shared, 2), withoutEmpty(options(name), 2))]);
  // An `auth` whose lines are all commented out must be an error. It must not turn authentication off.
  let tree = {
    ...(withoutEmpty({ server, log }, 2) as Tree),
    channels: withoutEmpty(channels, 2) ?? undefined,
    auth: auth === null ? {} : auth,
    agents: Object.fromEntries(own),
  };

  const applied = overrides
    .flatMap((override) =>
      SECTIONS.includes(String(override.path[0]))
        ? [override]
        : names.map((name) => ({ ...override, path: ["agents", name, ...override.path] })),
    )
    // BELAY_MODEL_API_KEY holds for a model that --model names.
    .sort((a, b) => a.path.length - b.path.length);
  for (const { path, value } of applied) tree = setAt(tree, path, value) as typeof tree;

  function origin(path: Path) {
    const short = path[0] === "agents" && path.length > 2 ? path.slice(2) : path;
    const override = applied.findLast((each) => startsWith(path, each.path));
    if (override || !file)
      return { place: override?.source, name: pathText(short), folder: process.cwd(), line: Infinity };
    const [inAgent, atTop] = [file.find(path), file.find(short)];
    const isShared = short !== path && atTop.depth > Math.max(0, inAgent.depth - 2);
    const { line } = isShared ? atTop : inAgent;
    return {
      place: `${file.name}:${line}`,
      name: pathText(isShared || !agents ? short : path),
      folder: file.folder,
      line,
    };
  }

  return { tree, origin };
}
