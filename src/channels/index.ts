// The core of the channels. Nothing here is loaded unless a channel is configured.
import { LRUCache } from "lru-cache";
import type { Agent } from "../core/agent.ts";
import { type ChannelPort, channelPortOf, type StopWork } from "../core/channel-port.ts";
import { BelayError } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import { refuse } from "../lib/check.ts";
import { callPlatform } from "./call-platform.ts";
import type { Channel } from "./channel.ts";
import { keepConnected } from "./connection.ts";
import type { ChannelMessage } from "./define.ts";
import { type Arrivals, createArrivals } from "./inbound/arrivals.ts";
import { createReceiver } from "./inbound/receive.ts";
import { serveChat } from "./inbound/serve-chat.ts";
import { answerWebhook } from "./inbound/webhook.ts";
import { openAdapter } from "./open-adapter.ts";
import { askApprovers } from "./outbound/approvers.ts";
import { createDrafts } from "./outbound/drafts.ts";
import { createPacer } from "./outbound/pacer.ts";
import { createSender } from "./outbound/sender.ts";
import { agentNamesOf } from "./people.ts";
import { type ChannelSettings, checkChannels } from "./settings.ts";

export interface Channels {
  /** Answers `POST /v1/channels/{name}`. It throws an `HttpError`. */
  webhook(name: string, request: Request): Promise<Response>;
  stop: StopWork;
}

interface Dependencies extends Pick<Channel, "definitionLocked" | "withinStoredBytes"> {
  agents: Agent[];
  logger: Logger;
  maxBodyBytes: number;
}

const WARN_EVERY_MS = 60_000;

async function portsOf(name: string, settings: ChannelSettings, agents: Agent[]): Promise<Map<string, ChannelPort>> {
  const ports = new Map<string, ChannelPort>();
  for (const agentName of agentNamesOf(settings)) {
    const open = channelPortOf(agents.find((agent) => agent.name === agentName)!);
    if (!open) throw new BelayError("invalid_config", `channels.${name} names ${agentName}, which is no Belay agent.`);
    ports.set(agentName, await open());
  }
  return ports;
}

async function openChannel(
  name: string,
  settings: ChannelSettings,
  dependencies: Dependencies,
  arrivals: Arrivals,
): Promise<Channel> {
  const { agents, logger, definitionLocked, withinStoredBytes } = dependencies;
  const ports = await portsOf(name, settings, agents);
  const opened = await openAdapter(name, settings, { logger, receive: (message: ChannelMessage) => receive(message) });
  const warned = new LRUCache<string, true>({ max: 1000, ttl: WARN_EVERY_MS });
  function warnSeldom(fields: Record<string, unknown>, message: string): void {
    if (warned.has(message)) return;
    warned.set(message, true);
    opened.logger.warn(fields, message);
  }
  const channel = { ...opened, name, settings, ports, arrivals, definitionLocked, withinStoredBytes, warnSeldom };
  const receive = createReceiver(channel);
  return channel;
}

const stopAll =
  (stops: StopWork[]): StopWork =>
  async (drainMs) => {
    await Promise.all(stops.map((stop) => stop(drainMs)));
  };

/** A connection shows at once that a token is refused. A webhook would show it only with the first answer. */
async function tryCredentials({ name, adapter, logger, describe }: Channel, signal: AbortSignal): Promise<void> {
  await callPlatform(signal, (limited) => adapter.check(limited)).catch((error) => {
    if (!signal.aborted) logger.error({}, `The credentials of channels.${name} did not work: ${describe(error)}`);
  });
}

/** Starts to read the chats' inboxes, to send their replies and, if the adapter has one, to hold its connection. */
function startChannel(channel: Channel): StopWork {
  const { name, adapter } = channel;
  const ports = [...channel.ports.values()];
  let isSending = false;
  const pacer = createPacer(adapter.rate);
  const drafts = createDrafts(channel, pacer, () => isSending);

  function startSending(): StopWork {
    isSending = true;
    const stop = stopAll(ports.map((port) => port.addSender(name, createSender(channel, port, pacer, drafts))));
    return (drainMs) => {
      isSending = false;
      return stop(drainMs);
    };
  }

  const stopChats = stopAll(ports.map((port) => port.serveChats(name, serveChat(channel, port, drafts))));
  const stopAsking = stopAll(ports.map((port) => askApprovers(channel, port)));
  const stopSending = adapter.sendsOnConnection ? undefined : startSending();
  const disconnect = adapter.connect && keepConnected(channel, () => (stopSending ? undefined : startSending()));
  const stopCheck = new AbortController();
  if (!disconnect) void tryCredentials(channel, stopCheck.signal);
  let stopping: Promise<void> | undefined;

  async function stop(drainMs: number): Promise<void> {
    stopCheck.abort();
    await Promise.all([stopChats(drainMs), stopAsking(drainMs), drafts.stop()]);
    await Promise.all([disconnect?.(drainMs), stopSending?.(drainMs)]);
  }

  // A program may close an agent before its server, and a socket would then keep the process alive.
  for (const { closing } of ports) closing.addEventListener("abort", () => (stopping ??= stop(0)), { once: true });
  return (drainMs) => (stopping ??= stop(drainMs));
}

/** Checks the option `channels`, and starts each. If one is wrong, none has started. */
export async function startChannels(given: unknown, dependencies: Dependencies): Promise<Channels> {
  const agentNames = dependencies.agents.map(({ name }) => name);
  refuse("invalid_config", "The server's options are wrong", await checkChannels(given, agentNames, ["channels"]));
  const arrivals = createArrivals();
  const channels = new Map<string, Channel>();
  for (const [name, settings] of Object.entries(given as Record<string, ChannelSettings>)) {
    channels.set(name, await openChannel(name, settings, dependencies, arrivals));
  }
  return {
    webhook: (name, request) => answerWebhook(channels.get(name), request, dependencies.maxBodyBytes),
    stop: stopAll([...channels.values()].map(startChannel)),
  };
}
