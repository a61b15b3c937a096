import { execSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { isBelay } from "./lineup.mjs";

const PEERS = fileURLToPath(new URL(".", import.meta.url));
const BELAY = join(PEERS, "../..");
const DAY_MS = 86_400_000;

const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/** Brings the peers that `folder`'s package.json names to their current releases, at most once a day. */
export function installPeers(folder = PEERS) {
  const stamp = join(folder, "node_modules/.updated");
  const isWhole = Object.keys(manifestOf(folder).dependencies).every((name) =>
    existsSync(join(folder, "node_modules", name)),
  );
  if (isWhole && existsSync(stamp) && Date.now() - statSync(stamp).mtimeMs < DAY_MS) return;
  console.error(`Installing the peers in ${join(folder, "node_modules")}…`);
  // npm picks the newest release that suits the Node that runs it.
  const env = { ...process.env, PATH: dirname(process.execPath) + delimiter + process.env.PATH };
  const flags = "--no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error";
  execSync(`npm update ${flags}`, { cwd: folder, env, stdio: ["ignore", 2, 2] });
  writeFileSync(stamp, "");
}

export const versionOf = (name, folder = PEERS) => manifestOf(join(folder, "node_modules", name)).version;

/** Without the packages nested in it. */
function bytesIn(folder) {
  let bytes = 0;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isFile()) bytes += statSync(path).size;
    else if (entry.isDirectory() && entry.name !== "node_modules") bytes += bytesIn(path);
  }
  return bytes;
}

/** What npm installs with the package in `folder`. */
function needsOf(folder) {
  const { dependencies, optionalDependencies, peerDependencies = {}, peerDependenciesMeta } = manifestOf(folder);
  const peers = Object.keys(peerDependencies).filter((name) => !peerDependenciesMeta?.[name]?.optional);
  return [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers];
}

function collect(names, from, found) {
  const places = createRequire(join(from, "package.json")).resolve.paths("a-package");
  for (const name of names) {
    // One for another platform is not there.
    const folder = places.map((place) => join(place, name)).find((path) => existsSync(join(path, "package.json")));
    if (folder && !found.has(folder)) collect(needsOf(folder), folder, found.add(folder));
  }
  return found;
}

const bytesInAll = (folders) => [...folders].reduce((sum, folder) => sum + bytesIn(folder), 0);

/** The bytes of Belay's build and of all that it needs. */
export const belayBytes = () => bytesInAll(collect(needsOf(BELAY), BELAY, new Set([join(BELAY, "dist")])));

/** The bytes of a contender's packages and of all that they need. */
export function installedBytes(contender) {
  return isBelay(contender) ? belayBytes() : bytesInAll(collect(contender.packages, PEERS, new Set()));
}
