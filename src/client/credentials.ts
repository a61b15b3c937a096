import { segment, type Transport } from "./transport.ts";

/** The caller's secrets. A value can be stored, and never read back. */
export interface RemoteCredentials {
  /**
   * The names of the user's credentials. The server never gives a value.
   *
   * @example
   * const names = await agent.credentials.list();
   */
  list(): Promise<string[]>;
  /**
   * Stores the value, in place of any earlier one.
   *
   * @example
   * await agent.credentials.set("wiki", token);
   */
  set(name: string, value: string): Promise<void>;
  /**
   * Deleting `oauth:<server>` signs out of that server.
   *
   * @example
   * await agent.credentials.delete("oauth:crm");
   */
  delete(name: string): Promise<void>;
}

export function remoteCredentials(transport: Transport, agentPath: string): RemoteCredentials {
  const path = `${agentPath}/credentials`;
  return {
    list: async () => (await transport.json<{ names: string[] }>(path)).names,
    async set(name, value) {
      await transport.json(`${path}/${segment(name)}`, { method: "PUT", json: { value }, repeat: "safe" });
    },
    async delete(name) {
      await transport.json(`${path}/${segment(name)}`, { method: "DELETE", repeat: "safe" });
    },
  };
}
