import type { Auth } from "./auth.ts";
import type { Awaitable } from "./json.ts";

/** The most that may be spent in a UTC day or month. Tokens are input plus output. */
export interface Quota {
  per: "day" | "month";
  tokens?: number;
  costUsd?: number;
}

export type QuotaSetting =
  Quota | ((caller: { userId: string | undefined; auth: Auth }) => Awaitable<Quota | undefined>);

export interface Quotas {
  user?: QuotaSetting;
  tenant?: QuotaSetting;
}
