import type { Problem } from "../core/errors.ts";
import { isRecord } from "../core/json.ts";
import { type Check, expecting, fields, filledText, httpUrl, listOf, mapOf, switchable } from "./check.ts";
import { usesCredential } from "./remote-auth.ts";

const scalar = expecting("text", (value) => ["string", "number", "boolean"].includes(typeof value));

export const checkHeaders: Check = (value, path) => (typeof value === "function" ? [] : mapOf(scalar)(value, path));

const checkClient = fields(
  {
    clientId: filledText,
    clientSecret: filledText,
    scopes: listOf(filledText),
    authorizationUrl: httpUrl,
    tokenUrl: httpUrl,
  },
  { required: ["clientId"] },
);

export const checkOAuth: Check = (value, path) => {
  const problems = switchable(checkClient)(value, path);
  if (!isRecord(value) || (value.authorizationUrl === undefined) === (value.tokenUrl === undefined)) return problems;
  return [...problems, { path, message: "needs both authorizationUrl and tokenUrl, or neither" }];
};

const recordOf = (value: unknown) => (isRecord(value) ? value : {});

/** Finds the servers in a harness's options that need more of `credentials` than is set. */
export const checkServersHaveCredentials: Check = (value, path) => {
  const options = recordOf(value);
  const problems: Problem[] = [];
  for (const section of ["mcp", "openApi"]) {
    for (const [name, server] of Object.entries(recordOf(recordOf(options[section]).servers))) {
      const { oauth, headers, disabled } = recordOf(server);
      if (disabled) continue;
      const at = [...path, section, "servers", name];
      if (oauth && !recordOf(options.credentials).redirectUrl) {
        const message =
          "needs credentials.redirectUrl, the public address of /v1/oauth/callback; in belay.yaml, set credentials.key and server.publicUrl";
        problems.push({ path: [...at, "oauth"], message });
      }
      if (!options.credentials && Object.values(recordOf(headers)).some(usesCredential)) {
        problems.push({ path: [...at, "headers"], message: "name a credential, which needs credentials.key" });
      }
    }
  }
  return problems;
};
