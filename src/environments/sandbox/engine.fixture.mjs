#!/usr/bin/env node
// Stands in for the docker command. It notes its arguments beside itself, and runs "containers" in bubblewrap.
// Like a real one, a container lives on when this command is killed, until `rm --force` names it.
import { spawn } from "node:child_process";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";

const home = dirname(process.argv[1]);
const kind = basename(process.argv[1]);
const containers = join(home, "containers");
const [verb, ...args] = process.argv.slice(2);
const values = (flag) => args.filter((arg) => arg.startsWith(`--${flag}=`)).map((arg) => arg.slice(flag.length + 3));
mkdirSync(containers, { recursive: true });
appendFileSync(join(home, "calls.jsonl"), `${JSON.stringify([verb, ...args])}\n`);

function mountOf(csv) {
  const cells = csv.match(/"(?:[^"]|"")*"|[^,]+/g).map((cell) => cell.replace(/^"|"$/g, "").replaceAll('""', '"'));
  return Object.fromEntries(cells.map((cell) => [cell.split("=")[0], cell.split("=").slice(1).join("=")]));
}

function namespacesOf(name) {
  const pid = readFileSync(join(containers, name), "utf8");
  const first = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim();
  const net = readlinkSync(`/proc/${first}/ns/net`) === readlinkSync("/proc/self/ns/net") ? [] : ["--net"];
  return [`--target=${first}`, "--user", ...net, "--preserve-credentials"];
}

function run() {
  if (kind === "podman" && args.includes("--init")) {
    console.error("Error: lookup init binary: catatonit: executable file not found");
    process.exit(125);
  }
  const [image, ...command] = args.slice(args.findIndex((arg) => !arg.startsWith("--")));
  if (image === "no-such-image") {
    console.error(`Unable to find image '${image}' locally`);
    process.exit(125);
  }
  const mounts = values("mount").map(mountOf);
  // In rootless Docker, only the container's root is the user who owns the mounted folders.
  const isStranger = kind === "remapped" || (kind === "rootless" && !values("user").includes("0:0"));
  if (isStranger) for (const mount of mounts) mount.readonly = "";
  const given = values("env").map((each) => [each.split("=")[0], /=(.*)/s.exec(each)?.[1] ?? process.env[each]]);
  const [name] = values("name");
  const [joined] = values("volumes-from");
  const volume = join(home, `volume-${joined ?? name}`);
  if (values("volume").length) mkdirSync(volume);
  const child = spawn(
    joined ? "nsenter" : "bwrap",
    [
      ...(joined ? [...namespacesOf(values("network")[0].slice("container:".length)), "bwrap"] : []),
      ...["--unshare-all", "--cap-drop", "ALL", ...(values("network").includes("none") ? [] : ["--share-net"])],
      ...["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"]
        .filter(existsSync)
        .flatMap((at) => ["--ro-bind", at, at]),
      ...["--proc", "/proc", ...(values("volume").length ? [] : ["--dev", "/dev"])],
      ...(existsSync(volume) ? ["--bind", volume, "/tmp"] : ["--tmpfs", "/tmp"]),
      ...mounts.flatMap((m) =>
        m.type === "tmpfs" ? ["--tmpfs", m.target] : ["readonly" in m ? "--ro-bind" : "--bind", m.source, m.target],
      ),
      ...mounts.flatMap((m) => (m.type === "tmpfs" && "readonly" in m ? ["--remount-ro", m.target] : [])),
      ...["--chdir", values("workdir")[0] ?? "/", ...values("entrypoint"), ...command],
    ],
    {
      detached: true,
      stdio: [args.includes("--interactive") ? "inherit" : "ignore", "pipe", "inherit"],
      env: { PATH: "/usr/local/bin:/usr/bin:/bin", ...Object.fromEntries(given) },
    },
  );
  writeFileSync(join(containers, name), String(child.pid));
  child.stdout.pipe(process.stdout);
  child.on("exit", () => remove(name));
  child.on("close", (code) => {
    process.exitCode = code ?? 137;
  });
}

function remove(name) {
  try {
    const pid = Number(readFileSync(join(containers, name), "utf8"));
    rmSync(join(containers, name));
    if (pid > 1) process.kill(-pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

if (verb === "--version") console.log(`${kind} version 0`);
if (verb === "info") console.log(kind === "rootless" ? "[name=seccomp name=rootless]" : "[name=seccomp]");
if (verb === "run") run();
if (verb === "ps") console.log(readdirSync(containers).join("\n"));
if (verb === "rm") args.slice(1).forEach(remove);
