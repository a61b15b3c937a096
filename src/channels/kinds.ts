import type { ChannelKind } from "./define.ts";

/** Each built-in kind is loaded only when a channel names it. */
export const BUILT_IN_KINDS: Record<string, () => Promise<ChannelKind>> = {};
