import { agentNamesOf } from "../../channels/people.ts";
import { type ChannelSettings, checkChannels } from "../../channels/settings.ts";
import { messageOf, type Problem } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import type { Path } from "../../lib/check.ts";
import { MODULE_PATH } from "./modules.ts";

type Channels = Record<string, ChannelSettings>;

interface Reading {
  /** Every agent of the file, and those that this command serves. */
  agents: string[];
  served: string[];
  /** Absent for a command that serves nothing. */
  load?(file: string, path: Path): Promise<unknown>;
  problems: Problem[];
  notices: Set<string>;
}

/** Stands for a module that is not needed, or whose fault has been reported. */
const UNLOADED_KIND = { create() {} };

async function withKindModule(channel: unknown, path: Path, { load, problems }: Reading): Promise<unknown> {
  if (!isRecord(channel) || typeof channel.kind !== "string" || !MODULE_PATH.test(channel.kind)) return channel;
  try {
    const kind = load ? await load(channel.kind, path) : UNLOADED_KIND;
    if (isRecord(kind) && typeof kind.create === "function") return { ...channel, kind };
    problems.push({ path, message: `names ${channel.kind}, whose default export must be from defineChannel` });
  } catch (error) {
    problems.push({ path, message: messageOf(error) });
  }
  return { ...channel, kind: UNLOADED_KIND };
}

/** Checks the file's `channels`, and gives those that this command serves. */
export async function readChannels(given: unknown, reading: Reading): Promise<Channels | undefined> {
  const { agents, served, problems, notices } = reading;
  const channels: Record<string, unknown> = {};
  for (const [name, channel] of Object.entries(isRecord(given) ? given : {})) {
    channels[name] = await withKindModule(channel, ["channels", name, "kind"], reading);
  }
  const faults = await checkChannels(isRecord(given) ? channels : given, agents, ["channels"]);
  problems.push(...faults);
  if (faults.length || !reading.load) return undefined;
  for (const [name, channel] of Object.entries(channels as Channels)) {
    if (agentNamesOf(channel).every((agent) => served.includes(agent))) continue;
    notices.add(`The channel ${name} is left out, because it names an agent that --agent leaves out.`);
    delete channels[name];
  }
  return channels as Channels;
}
