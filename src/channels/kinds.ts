import type { ChannelKind } from "./define.ts";

/** Each built-in kind is loaded only when a channel names it. */
export const BUILT_IN_KINDS: Record<string, () => Promise<ChannelKind>> = {
  dingtalk: async () => (await import("./dingtalk/index.ts")).dingtalk,
  feishu: async () => (await import("./feishu/index.ts")).feishu,
  wecom: async () => (await import("./wecom/index.ts")).wecom,
  github: async () => (await import("./github/index.ts")).github,
  gitlab: async () => (await import("./gitlab/index.ts")).gitlab,
  slack: async () => (await import("./slack/index.ts")).slack,
  telegram: async () => (await import("./telegram/index.ts")).telegram,
};
