import type { Speaker, TurnChannel } from "../core/channel-port.ts";
import { isRecord } from "../core/json.ts";
import type { Control } from "./control.ts";
import type { TurnSettings } from "./facts.ts";

/** The chat that a session answers in. A fork has the same log, and none. */
export function channelOf({ channel }: Control, sessionId: string): TurnChannel | undefined {
  return channel?.sessionId === sessionId ? channel : undefined;
}

/** The person in the chat whose message led to a request. A program's turn has none. */
export function speakerOf({ tasks, turn }: Control, requestId: string): Speaker | undefined {
  const task = tasks.find(({ pending }) => pending.some(({ id }) => id === requestId));
  return task && !task.relayed ? task.speaker : turn?.settings.channel?.speaker;
}

/** Tells a turn that the channel did not start where it answers. Tools read that, to keep sign-ins out of groups. */
export function withChannelExtra(settings: TurnSettings, channel: TurnChannel | undefined): TurnSettings {
  const { extra = {} } = settings;
  if (!channel || settings.channel || !isRecord(extra)) return settings;
  return { ...settings, extra: { ...extra, channel: { name: channel.name, isGroup: channel.isGroup } } };
}
