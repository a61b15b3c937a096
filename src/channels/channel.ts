import type { ChannelPort } from "../core/channel-port.ts";
import type { OpenAdapter } from "./open-adapter.ts";
import type { ChannelSettings } from "./settings.ts";

/** One configured channel, as the parts of the core share it. */
export interface Channel extends OpenAdapter {
  name: string;
  settings: ChannelSettings;
  /** The agents that its rules name, by name, in the order of the rules. */
  ports: Map<string, ChannelPort>;
  /** Its people's turns may not write the files that define the agent. */
  definitionLocked: boolean;
  /** Logs a warning that a stranger can cause, at most once a minute for each text. */
  warnSeldom(fields: Record<string, unknown>, message: string): void;
}
