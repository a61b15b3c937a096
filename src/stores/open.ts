import { BelayError } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import type { Store } from "../core/store.ts";

export const isPostgresUrl = (location: string): boolean => /^postgres(ql)?:\/\//i.test(location);

/** Opens `"memory"`, a SQLite path or a PostgreSQL URL, and loads only the code for that one. */
export async function openStore(location: string, options: { logger: Logger }): Promise<Store> {
  if (location === "memory" || location === ":memory:") return (await import("./memory/index.ts")).createMemoryStore();
  if (isPostgresUrl(location)) {
    return (await import("./postgres/index.ts")).openPostgresStore(location, options);
  }
  // A mistyped URL must not become a file whose name holds a password. One letter and a colon is a Windows drive.
  if (/^\s*[a-z][\w+.:-]+:\/|^postgres(ql)?:|:\/\/|^\s*$|\0/i.test(location)) {
    const scheme = /^[a-z][\w+.-]{0,30}:\/*/i.exec(location)?.[0];
    throw new BelayError(
      "invalid_config",
      `store must be "memory", the path of a SQLite file, or a URL that starts with postgres://${scheme ? `, not with ${scheme}` : ""}`,
    );
  }
  return (await import("./sqlite/index.ts")).openSqliteStore(location, options);
}
