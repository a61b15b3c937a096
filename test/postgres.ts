import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "./free-port.ts";

const DEBIAN = "/usr/lib/postgresql";
const debians = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
const bin = [
  ...(process.env.PATH ?? "").split(delimiter),
  ...debians.map((version) => join(DEBIAN, version, "bin")),
].find((folder) => existsSync(join(folder, "initdb")));

/** For `describe.skipIf`. In CI a missing server is a failure. */
export const lacksPostgres = !bin && !process.env.CI;

export const PASSWORD = "pw-3f9a/@#secret";

/** PostgreSQL refuses to run as root. */
function account() {
  if (process.getuid?.() !== 0) return {};
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

/** Runs one statement on a connection of its own, and gives its rows. */
export async function sql(url, text, values) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** A throwaway server on a free port. Without `fsync` it still survives its own crash, but not the machine's. */
export async function startPostgres({ fsync = false } = {}) {
  if (!bin) throw new Error("PostgreSQL is not installed: apt-get install postgresql, or put initdb on the PATH");
  const folder = mkdtempSync(join(tmpdir(), "belay-postgres-"));
  const user = account();
  const options = { ...user, cwd: folder };
  const data = join(folder, "data");
  writeFileSync(join(folder, "password"), PASSWORD, { mode: 0o644 });
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const init = ["-D", data, "-U", "belay", "-A", "md5", "--pwfile=password", "-E", "UTF8", "--no-locale", "--no-sync"];
  await promisify(execFile)(join(bin, "initdb"), init, options);

  const port = await freePort();
  const urlOf = (database) => `postgres://belay:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${database}`;
  const url = urlOf("postgres");
  const settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", `fsync=${fsync}`, "max_connections=200"];
  let server;
  let databases = 0;
  const abandon = () => server?.kill("SIGQUIT");
  process.on("exit", abandon);

  async function start() {
    const args = ["-D", data, "-p", String(port), ...settings.flatMap((setting) => ["-c", setting])];
    server = spawn(join(bin, "postgres"), args, { ...options, stdio: ["ignore", "ignore", "pipe"] });
    let log = "";
    server.stderr.on("data", (text) => {
      log = (log + text).slice(-4000);
    });
    while (!(await sql(url, "SELECT").catch(() => undefined))) {
      if (server.exitCode !== null) throw new Error(`PostgreSQL did not start:\n${log}`);
      await sleep(25);
    }
  }

  /** As a crash: no checkpoint, and every connection is cut. */
  async function crash() {
    if (server.exitCode !== null || server.signalCode !== null) return;
    server.kill("SIGQUIT");
    await once(server, "exit");
  }

  await start();
  return {
    url,
    port,
    start,
    crash,
    /** The URL of a new, empty database. */
    async database() {
      const name = `test${++databases}`;
      await sql(url, `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    dropConnections: () =>
      sql(url, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'belay'"),
    async stop() {
      await crash();
      process.off("exit", abandon);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
