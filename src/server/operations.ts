import { readFile } from "node:fs/promises";
import type { BelayAgent } from "../core/agent.ts";
import { HttpError, shuttingDown } from "../http/errors.ts";
import type { Serve } from "./gate.ts";
import { bearerToken, keyFinder, unauthorized } from "./identity.ts";
import type { Metrics } from "./metrics.ts";
import { packageRoot } from "./package-root.ts";
import type { Settings } from "./settings.ts";
import type { Traffic } from "./traffic.ts";

/** A database that hangs must fail the probe, not hold it. */
const READY_WITHIN_MS = 3000;

interface Dependencies {
  agents: BelayAgent[];
  settings: Settings;
  authenticated: boolean;
  traffic: Traffic;
  metrics: Metrics | undefined;
}

/** What operators and their tools ask for, by path. None takes a user's token. */
export function operations({ agents, settings, authenticated, traffic, metrics }: Dependencies): Record<string, Serve> {
  // Probes share one question to the store, so that an open route cannot be used to load it.
  let asking: Promise<boolean> | undefined;
  function storesAnswer(): Promise<boolean> {
    asking ??= new Promise<boolean>((resolve) => {
      const timer = setTimeout(resolve, READY_WITHIN_MS, false);
      Promise.all(agents.map((agent) => agent.ready().catch(() => false))).then((answers) => {
        clearTimeout(timer);
        resolve(answers.every(Boolean));
      });
    }).finally(() => {
      asking = undefined;
    });
    return asking;
  }

  async function describeApi(): Promise<object> {
    const { openApiDocument } = await import("./openapi.ts");
    const { version } = JSON.parse(await readFile(new URL("package.json", packageRoot()), "utf8"));
    return openApiDocument({ version, auth: authenticated, url: settings.publicUrl });
  }
  let described: Promise<object> | undefined;

  const token = typeof settings.metrics === "object" ? settings.metrics.token : undefined;
  const findToken = token && keyFinder([{ key: token }]);

  return {
    "/healthz": async () => Response.json({ status: "ok" }),
    async "/readyz"() {
      if (traffic.closing) throw shuttingDown();
      if (await storesAnswer()) return Response.json({ status: "ready" });
      throw new HttpError("store_unavailable", "An agent is closing, or its database is out of reach.");
    },
    async "/openapi.json"() {
      described ??= describeApi();
      return Response.json(await described);
    },
    ...(metrics && {
      async "/metrics"({ request }) {
        if (findToken && !findToken(bearerToken(request.headers) ?? "")) {
          throw unauthorized("Send server.metrics.token in the header Authorization: Bearer <token>.");
        }
        return metrics.respond();
      },
    }),
  };
}
