import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const FOLDER = fileURLToPath(new URL(".node", import.meta.url));

function suitsPeers(version) {
  const [major, minor] = version.replace("v", "").split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 19);
}

function fromCondaForge() {
  const node = `${FOLDER}/bin/node`;
  if (existsSync(node)) return node;
  const args = ["create", "--yes", "--quiet", "--prefix", FOLDER, "--channel", "conda-forge", "nodejs=22"];
  spawnSync("micromamba", args, { stdio: ["ignore", 2, 2] });
  return node;
}

/** Returns if this Node can run the peers. If not, runs this command again on one that can, and exits. */
export function moveToModernNode() {
  if (suitsPeers(process.version)) return;
  const node = process.env.BENCH_NODE ?? fromCondaForge();
  if (!suitsPeers(spawnSync(node, ["--version"], { encoding: "utf8" }).stdout ?? "")) {
    console.error(
      "The peers need Node 22.19 or later. Run this on such a Node, or set BENCH_NODE to the path of one, " +
        "or install micromamba and leave BENCH_NODE unset, and one is fetched from conda-forge.",
    );
    process.exit(2);
  }
  process.exit(spawnSync(node, process.argv.slice(1), { stdio: "inherit" }).status ?? 1);
}
