import { readlinkSync } from "node:fs";
import { BelayError } from "../../core/errors.ts";
import { startKeeper } from "../process/keeper.ts";
import type { Closable } from "../scopes.ts";
import { findProgram, SYSTEM_PATH } from "./programs.ts";

/** Where the shared tmpfs is mounted, inside the namespaces only. It covers a folder that no sandbox takes from the host. */
const TMPFS = "/dev/pts";

/** A network and a tmpfs that several bubblewrap commands share. */
export interface Namespaces extends Closable {
  /** Goes before `bwrap` on the command line. */
  enter: string[];
  /** The arguments of `bwrap` that give a command the network, `/tmp` and `/dev/shm`. */
  share: string[];
}

export async function openNamespaces(bwrap: string, network: boolean, tmpBytes: number): Promise<Namespaces> {
  const nsenter = findProgram("nsenter");
  if (!nsenter) throw new BelayError("sandbox_error", "there is no nsenter on the PATH. Install util-linux.");
  const keeper = await startKeeper({
    argv: [
      ...[bwrap, "--unshare-user-try", ...(network ? [] : ["--unshare-net"]), "--dev-bind", "/", "/", "--chdir", "/"],
      ...["--size", String(tmpBytes), "--tmpfs", TMPFS, "--dir", `${TMPFS}/tmp`, "--dir", `${TMPFS}/shm`],
      ...["/bin/sh", "-c", "echo ready:$$; read _"],
    ],
    env: { PATH: SYSTEM_PATH },
  });
  const pid = keeper.answer;
  // Root may have no user namespaces, and needs none.
  const hasOwnUsers = readlinkSync(`/proc/${pid}/ns/user`) !== readlinkSync("/proc/self/ns/user");
  const kinds = ["--mount", ...(network ? [] : ["--net"]), ...(hasOwnUsers ? ["--user"] : [])];
  return {
    ...keeper,
    enter: [nsenter, `--target=${pid}`, ...kinds, "--preserve-credentials", "--"],
    share: ["--share-net", "--bind", `${TMPFS}/tmp`, "/tmp", "--bind", `${TMPFS}/shm`, "/dev/shm"],
  };
}
