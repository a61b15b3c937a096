import type { Runtime } from "../runtime.ts";

/** Encrypts every record under the first key, and removes the sign-ins that have lapsed. */
export async function maintainCredentials({ vault, services }: Runtime): Promise<void> {
  if (!vault) return;
  const { removeLapsedSignIns } = await import("./sign-ins.ts");
  let unreadable = 0;
  for await (const userId of vault.users()) {
    await removeLapsedSignIns(vault, userId, services.world.now());
    for (const { path } of await vault.list(userId)) {
      if (!(await vault.rotate(userId, path))) unreadable++;
    }
  }
  if (!unreadable) return;
  services.logger.warn(
    { unreadable },
    `No key decrypts ${unreadable} of the credentials, so they are left as they are. Add their key to the list in credentials.key.`,
  );
}
