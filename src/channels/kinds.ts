import type { ChannelKind } from "./define.ts";

/** Each built-in kind is loaded only when a channel names it. */
export const BUILT_IN_KINDS: Record<string, () => Promise<ChannelKind>> = {
  github: async () => (await import("./github/index.ts")).github,
  gitlab: async () => (await import("./gitlab/index.ts")).gitlab,
  slack: async () => (await import("./slack/index.ts")).slack,
};
