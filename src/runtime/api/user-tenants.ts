import { hasCode } from "../../core/errors.ts";
import { listSessions } from "../log/pages.ts";
import type { Runtime } from "../runtime.ts";

const PAGE = 1000;

/** A user may have files or credentials and no session, so a note keeps their tenant. `eraseUser` deletes it. */
const noteOf = (agent: string, userId: string) => [{ agent, userId, area: "belay:user" }, "tenant"] as const;

/** `""` if the user has no tenant, and `undefined` if there is no note. */
async function readNote({ store, name }: Runtime, userId: string): Promise<string | undefined> {
  const file = await store.files.get(...noteOf(name, userId));
  return file && Buffer.from(file.data).toString();
}

/** Notes a user's tenant, or `""` for none. Without `replace`, the first note stays. */
export async function noteTenant(runtime: Runtime, userId: string, tenant: string, replace: boolean): Promise<void> {
  const noted = await readNote(runtime, userId);
  if (noted === tenant || (noted !== undefined && !replace)) return;
  const condition = replace ? {} : { ifVersion: null };
  await runtime.store.files.put(...noteOf(runtime.name, userId), Buffer.from(tenant), condition).catch((error) => {
    // Another request has just stored the first note.
    if (!hasCode(error, "conflict")) throw error;
  });
}

/**
 * The tenants of a user's sessions and note or, if none has one, of the user's model calls. It is empty for a user who
 * has no tenant, and `undefined` for one of whom nothing is stored.
 */
export async function tenantsOf(runtime: Runtime, userId: string): Promise<string[] | undefined> {
  const { store, name: agent } = runtime;
  const found = new Set<string | undefined>();
  for await (const { tenant } of listSessions(store, { agent, userId, parent: null, limit: PAGE })) found.add(tenant);
  const noted = await readNote(runtime, userId);
  if (noted !== undefined) found.add(noted);

  const named = () => [...found].filter((tenant): tenant is string => Boolean(tenant));
  if (!named().length) {
    // A user who has deleted every session may still have files and memory.
    for (const { tenant } of (await store.usage?.totals(agent, { userId, by: ["tenant"] })) ?? []) found.add(tenant);
  }
  return found.size ? named() : undefined;
}
