import { callPlatform } from "../../channels/call-platform.ts";
import { connectionKey } from "../../channels/connection.ts";
import { openAdapter } from "../../channels/open-adapter.ts";
import { agentNamesOf } from "../../channels/people.ts";
import type { ChannelSettings } from "../../channels/settings.ts";
import { channelDestination } from "../../core/channel-port.ts";
import type { Logger } from "../../core/logger.ts";
import type { Store } from "../../core/store.ts";
import { listUndelivered } from "../../runtime/outbox/undelivered.ts";
import { openStore } from "../../stores/open.ts";
import type { Config } from "../config/load.ts";
import { isStoreMissing } from "../with-agent.ts";

type Report = (status: "ok" | "warn" | "fail", detail: string) => void;

const CHECK_LEASE_MS = 20_000;
const RECENT_UNDELIVERED = 100;

/** Runs `check` unless a server holds the connection. Where a bot has only one, a second would end the server's. */
async function unlessConnected(store: Store, agent: string, name: string, check: () => Promise<void>, report: Report) {
  const key = connectionKey(agent, name);
  if (!(await store.get(key))) return check();
  const lease = await store.acquire(key, CHECK_LEASE_MS);
  if (!lease) return report("ok", "a running server holds its one connection, so its credentials were not tried");
  await check().finally(() => store.release(lease, { seen: lease.arrivals }));
}

/** People know each other by their @names, but Telegram names a sender only by a number. */
function checkTelegramIds({ allow, users = {} }: ChannelSettings, report: Report): void {
  const ids = new Set([...(allow === "*" ? [] : allow.map(String)), ...Object.keys(users)]);
  for (const id of ids) {
    if (!/^-?\d+$/.test(id)) report("warn", `"${id}" matches nobody. Use the person's Telegram id, which is a number.`);
  }
}

/** Tries a channel's credentials. It sends no message. */
export async function checkChannel(
  name: string,
  settings: ChannelSettings,
  { agents, auth, server }: Config,
  logger: Logger,
  report: Report,
): Promise<void> {
  const receive = () => Promise.reject(new Error("belay doctor takes no messages."));
  const { adapter, describe } = await openAdapter(name, settings, { logger, receive });
  const hookUrl = `${server.publicUrl?.replace(/\/+$/, "") ?? ""}/v1/channels/${encodeURIComponent(name)}`;
  const how = adapter.webhook ? `its webhook is ${hookUrl}` : "it needs no public address";
  const check = () =>
    callPlatform(new AbortController().signal, (signal) => adapter.check(signal)).then(
      (bot) => report("ok", `the credentials work, for ${bot}; ${how}`),
      (error) => report("fail", `${describe(error)} (see channels.${name})`),
    );
  if (adapter.webhook && !auth) {
    report("warn", "with no auth the server answers only on loopback, where no platform can reach its webhook.");
  }
  if (settings.kind === "telegram") checkTelegramIds(settings, report);

  const agent = agents.find((each) => each.name === agentNamesOf(settings)[0]);
  if (!agent || isStoreMissing(agent)) return check();
  const store = await openStore(agent.store, { logger });
  try {
    await (adapter.sendsOnConnection ? unlessConnected(store, agent.name, name, check, report) : check());
    const undelivered = await listUndelivered(store, agent.name, { limit: RECENT_UNDELIVERED });
    const last = undelivered.find(({ destination }) => destination === channelDestination(name));
    if (last) report("warn", `a reply was given up: ${last.error}. agent.undelivered() lists them all.`);
  } finally {
    await store.close();
  }
}
