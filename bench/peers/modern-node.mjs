import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const FOLDER = fileURLToPath(new URL(".node", import.meta.url));
const MAJOR = 24;

const suitsPeers = (version) => Number.parseInt(version.replace("v", ""), 10) >= MAJOR;

function fromCondaForge() {
  const node = `${FOLDER}/bin/node`;
  if (existsSync(node)) return node;
  const args = ["create", "--yes", "--quiet", "--prefix", FOLDER, "--channel", "conda-forge", `nodejs=${MAJOR}`];
  spawnSync("micromamba", args, { stdio: ["ignore", 2, 2] });
  return node;
}

/** Returns if this Node can run the peers. If not, runs this command again on one that can, and exits. */
export function moveToModernNode() {
  if (suitsPeers(process.version)) return;
  const node = process.env.BENCH_NODE ?? fromCondaForge();
  if (!suitsPeers(spawnSync(node, ["--version"], { encoding: "utf8" }).stdout ?? "")) {
    console.error(
      `The peers need Node ${MAJOR} or later. Run this on such a Node, or set BENCH_NODE to the path of one. ` +
        `Or install micromamba, unset BENCH_NODE and delete ${FOLDER}, and one is fetched from conda-forge.`,
    );
    process.exit(2);
  }
  process.exit(spawnSync(node, process.argv.slice(1), { stdio: "inherit" }).status ?? 1);
}
