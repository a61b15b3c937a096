const MODES = ["text/plain", "application/json", "image/png", "image/jpeg", "image/gif", "image/webp"];
const OFFICE = "application/vnd.openxmlformats-officedocument";
const DOCUMENT_MODES = [
  "application/pdf",
  "text/csv",
  "text/html",
  "text/markdown",
  `${OFFICE}.wordprocessingml.document`,
  `${OFFICE}.spreadsheetml.sheet`,
  `${OFFICE}.presentationml.presentation`,
];

/**
 * The agent's card, as JSON. It is public, so it leaves out the agent's instructions and tools. `forOldClients` adds the
 * fields of version 0.3.
 */
export function cardOf(
  name: string,
  baseUrl: string,
  { authenticated, forOldClients }: { authenticated: boolean; forOldClients: boolean },
): object {
  const description = `Give a task or a question to the agent "${name}".`;
  const url = `${baseUrl}/v1/agents/${encodeURIComponent(name)}/a2a`;
  return {
    name,
    description,
    version: "1.0.0",
    supportedInterfaces: ["1.0", "0.3"].map((protocolVersion) => ({
      url,
      protocolBinding: "JSONRPC",
      protocolVersion,
    })),
    ...(forOldClients && { url, preferredTransport: "JSONRPC", protocolVersion: "0.3.0" }),
    capabilities: { streaming: true, pushNotifications: false },
    defaultInputModes: [...MODES, ...DOCUMENT_MODES],
    defaultOutputModes: ["text/plain"],
    skills: [{ id: name, name, description, tags: ["agent"] }],
    ...(authenticated && {
      securitySchemes: {
        bearer: {
          httpAuthSecurityScheme: { scheme: "Bearer" },
          ...(forOldClients && { type: "http", scheme: "Bearer" }),
        },
      },
      ...(forOldClients && { security: [{ bearer: [] }] }),
      securityRequirements: [{ schemes: { bearer: { list: [] } } }],
    }),
  };
}
