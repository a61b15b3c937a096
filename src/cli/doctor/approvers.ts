import type { AgentConfig, Config } from "../config/load.ts";

/** Whether a caller of the service could hold one of `roles`. Only the keys' and channels' roles are known before a request comes. */
function canBeHeld(roles: readonly string[], { auth, channels = {} }: Config): boolean {
  const people = Object.values(channels).flatMap(({ users = {} }) => Object.values(users));
  if (people.some((person) => person.roles?.some((role) => roles.includes(role)))) return true;
  if (!auth || auth.authenticate || auth.jwt?.rolesClaim) return true;
  return (auth.apiKeys ?? []).some((key) => key.trusted || key.roles?.some((role) => roles.includes(role)));
}

/** Reports each tool whose approval needs a role, and warns if no caller can have that role. */
export function checkApprovers(
  { tools = [] }: AgentConfig,
  config: Config,
  report: (status: "ok" | "warn", detail: string) => void,
): void {
  for (const { name, approval } of tools) {
    const roles = typeof approval === "object" ? approval.by : undefined;
    if (!roles) continue;
    const need = `${name} waits for the role ${roles.join(" or ")}`;
    if (canBeHeld(roles, config)) report("ok", need);
    else report("warn", `${need}, which no caller has. Give a key that role, or set auth.jwt.rolesClaim.`);
  }
}
