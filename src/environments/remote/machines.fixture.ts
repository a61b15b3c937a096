import { execFile, execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { folder } from "../../../test/folder.ts";
import { freePort } from "../../../test/free-port.ts";

const SSHD = "/usr/sbin/sshd";

/** In CI the tests that need an SSH server fail without it, rather than skip. */
export const noSshd = !process.env.CI && !existsSync(SSHD);

/** Starts an SSH server on loopback, with keys of its own. `tmp` is where its logins keep temporary files. */
export async function sshMachine() {
  const [home, tmp, port] = [folder(), folder(), await freePort()];
  for (const key of ["host", "user"]) execFileSync("ssh-keygen", ["-qt", "ed25519", "-N", "", "-f", join(home, key)]);
  const config = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${home}/host`,
    `AuthorizedKeysFile ${home}/user.pub`,
    `SetEnv TMPDIR=${tmp} HOME=${home}`,
    ...["PidFile none", "StrictModes no", "UsePAM no", "PasswordAuthentication no", "PermitUserRC no"],
    "KexAlgorithms curve25519-sha256",
  ];
  writeFileSync(join(home, "config"), config.join("\n"));
  writeFileSync(join(home, ".bashrc"), "echo Welcome aboard");
  writeFileSync(join(home, "known"), `[127.0.0.1]:${port} ${readFileSync(join(home, "host.pub"))}`);
  // As root, sshd needs this folder, which its service would make.
  if (process.getuid() === 0) mkdirSync("/run/sshd", { recursive: true });
  const sshd = spawn(SSHD, ["-D", "-e", "-f", join(home, "config")], { stdio: ["ignore", "ignore", "pipe"] });
  onTestFinished(() => void sshd.kill());
  await new Promise((resolve, reject) => {
    let log = "";
    sshd.stderr.on("data", (text) => {
      log += text;
      if (log.includes("listening")) resolve();
    });
    sshd.on("close", () => reject(new Error(log)));
  });
  const options = [`UserKnownHostsFile=${home}/known`, "BatchMode=yes", "IdentitiesOnly=yes", "IdentityAgent=none"];
  const prefix = ["ssh", "-F", "none", "-p", String(port), "-i", join(home, "user"), ...options.map((o) => `-o${o}`)];
  return { prefix: [...prefix, `${userInfo().username}@127.0.0.1`], tmp };
}

/** A provider whose sandboxes are folders. Like some services, it neither streams nor stops a command. */
export function folderProvider() {
  const log = { opened: [], closed: 0, uploads: [], downloads: [] };
  function open(room) {
    const [cwd, tmp] = [folder(), folder()];
    log.opened.push({ ...room, cwd, tmp });
    return {
      exec: (command, { env }) =>
        new Promise((resolve) => {
          const options = { cwd, env: { PATH: process.env.PATH, TMPDIR: tmp, ...env }, maxBuffer: 1 << 26 };
          execFile("/bin/sh", ["-c", command], options, (error, stdout, stderr) =>
            resolve({ output: stdout + stderr, exitCode: error?.code ?? 0, timedOut: false }),
          );
        }),
      upload(path, bytes) {
        log.uploads.push(path);
        mkdirSync(dirname(join(cwd, path)), { recursive: true });
        writeFileSync(join(cwd, path), bytes);
      },
      download(path) {
        log.downloads.push(path);
        return readFileSync(join(cwd, path));
      },
      close: () => log.closed++,
    };
  }
  return { provider: { open }, log };
}
