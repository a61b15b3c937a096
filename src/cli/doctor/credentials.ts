import type { Logger } from "../../core/logger.ts";
import { createVault } from "../../runtime/credentials/vault.ts";
import { isLoopback } from "../../server/origins.ts";
import { openStore } from "../../stores/open.ts";
import type { AgentConfig } from "../config/load.ts";
import { isStoreMissing } from "../with-agent.ts";

/** Each user costs a few reads, and a wrong key shows in the first of them. */
const MAX_USERS = 100;

/** Reports where sign-ins come back to, and whether the keys decrypt what is stored. */
export async function checkCredentials(
  { name, credentials, store }: AgentConfig,
  logger: Logger,
  report: (status: "ok" | "warn" | "fail", detail: string) => void,
): Promise<void> {
  if (!credentials) return;
  if (credentials.redirectUrl) {
    const { protocol, hostname, href } = new URL(credentials.redirectUrl);
    if (protocol === "https:" || isLoopback(hostname)) report("ok", `sign-ins come back to ${href}`);
    else report("warn", `sign-ins come back to ${href}, and most providers refuse an address that is not https.`);
  }
  if (isStoreMissing({ store })) return;
  const opened = await openStore(store, { logger });
  try {
    const vault = createVault(name, opened, credentials);
    let users = 0;
    for await (const userId of vault.users()) {
      if (++users > MAX_USERS) break;
      const [record] = await vault.list(userId);
      if (record) await vault.get(userId, record.path);
    }
    if (users) report("ok", "the key decrypts the stored credentials that were tried");
  } finally {
    await opened.close();
  }
}
