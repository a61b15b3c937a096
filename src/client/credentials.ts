import { segment, type Transport } from "./transport.ts";

/** The caller's secrets. A value can be stored, and never read back. */
export interface RemoteCredentials {
  list(): Promise<string[]>;
  set(name: string, value: string): Promise<void>;
  /** Deleting `oauth:<server>` signs out of that server. */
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
