import type { Json } from "./json.ts";

/** What is known of a turn's caller, beyond the user id. It is stored with the turn. */
export interface Auth {
  roles: string[];
  tenant?: string;
  claims?: Record<string, Json>;
}

/** `Auth` as a program gives it: `roles` may be left out, and `claims` is anything that can be stored as JSON. */
export interface AuthOption extends RoleHolder {
  claims?: object;
}

export interface RoleHolder {
  roles?: readonly string[];
  tenant?: string;
}

/** The person who answers a request. */
export interface Actor extends RoleHolder {
  userId: string;
}

/** A role that is held with a tenant reaches only that tenant. One that is held with none reaches all. */
export function reachesTenant(holder: RoleHolder, tenant: string | undefined): boolean {
  return holder.tenant === undefined || holder.tenant === tenant;
}

/** Whether `holder` has one of `roles`, in a way that reaches `tenant`. */
export function holdsRole(holder: RoleHolder, roles: readonly string[], tenant: string | undefined): boolean {
  return reachesTenant(holder, tenant) && roles.some((role) => holder.roles?.includes(role));
}
