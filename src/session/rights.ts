import { holdsRole } from "../core/auth.ts";
import { type Control, turnIdentity } from "./control.ts";
import type { TurnIdentity } from "./facts.ts";

/**
 * Whether the current or last turn may do something that `sender` may not. Such a sender must not direct it. A program
 * that gives no `auth` lacks no role.
 */
export function turnHasMoreRights(control: Control, sender: TurnIdentity = {}): boolean {
  const turn = turnIdentity(control);
  if (sender.definitionLocked && !turn.definitionLocked) return true;
  const { auth } = sender;
  if (!auth || !turn.auth) return false;
  return !turn.auth.roles.every((role) => holdsRole(auth, [role], control.tenant));
}
