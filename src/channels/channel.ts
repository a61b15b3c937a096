import type { ChannelPort } from "../core/channel-port.ts";
import type { Arrivals } from "./inbound/arrivals.ts";
import type { OpenAdapter } from "./open-adapter.ts";
import type { ChannelSettings } from "./settings.ts";

/** One configured channel, as the parts of the core share it. */
export interface Channel extends OpenAdapter {
  name: string;
  settings: ChannelSettings;
  /** The agents that its rules name, by name, in the order of the rules. */
  ports: Map<string, ChannelPort>;
  /** Shared by all channels of the server. */
  arrivals: Arrivals;
  /** Its people's turns may not write the files that define the agent. */
  definitionLocked: boolean;
  /** Runs `write` if the user has room for so many more bytes. Otherwise it throws an `HttpError`. */
  withinStoredBytes<T>(userId: string, bytes: number, write: () => Promise<T>): Promise<T>;
  /** Logs a warning that a stranger can cause, at most once a minute for each text. */
  warnSeldom(fields: Record<string, unknown>, message: string): void;
}
