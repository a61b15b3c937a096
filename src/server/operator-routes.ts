import { readFile } from "node:fs/promises";
import type { BelayAgent } from "../core/agent.ts";
import { HttpError, shuttingDown } from "../http/errors.ts";
import { bearerToken, keyFinder } from "./auth.ts";
import { unauthorized } from "./identity/identity.ts";
import type { Metrics } from "./metrics.ts";
import type { Handler } from "./middleware.ts";
import { packageRoot } from "./package-root.ts";
import type { RequestTracker } from "./request-tracker.ts";
import type { Settings } from "./settings.ts";

/** If the database hangs, the readiness probe fails after this long. */
const READY_WITHIN_MS = 3000;

interface Dependencies {
  agents: BelayAgent[];
  settings: Settings;
  authenticated: boolean;
  tracker: RequestTracker;
  metrics: Metrics | undefined;
}

/** The health, metrics and OpenAPI routes, by path. None needs a user's token. */
export function createOperatorRoutes({
  agents,
  settings,
  authenticated,
  tracker,
  metrics,
}: Dependencies): Record<string, Handler> {
  // Concurrent probes share one query, so that this public route cannot be used to overload the store.
  let readiness: Promise<boolean> | undefined;
  function storesReady(): Promise<boolean> {
    readiness ??= new Promise<boolean>((resolve) => {
      const timer = setTimeout(resolve, READY_WITHIN_MS, false);
      Promise.all(agents.map((agent) => agent.ready().catch(() => false))).then((answers) => {
        clearTimeout(timer);
        resolve(answers.every(Boolean));
      });
    }).finally(() => {
      readiness = undefined;
    });
    return readiness;
  }

  async function describeApi(): Promise<object> {
    const { openApiDocument } = await import("./openapi.ts");
    const { version } = JSON.parse(await readFile(new URL("package.json", packageRoot()), "utf8"));
    return openApiDocument({ version, auth: authenticated, url: settings.publicUrl });
  }
  let document: Promise<object> | undefined;

  const token = typeof settings.metrics === "object" ? settings.metrics.token : undefined;
  const findToken = token && keyFinder([{ key: token }]);

  return {
    "/healthz": async () => Response.json({ status: "ok" }),
    async "/readyz"() {
      if (tracker.closing) throw shuttingDown();
      if (await storesReady()) return Response.json({ status: "ready" });
      throw new HttpError("store_unavailable", "An agent is closing, or its database is out of reach or full.");
    },
    async "/openapi.json"() {
      document ??= describeApi();
      return Response.json(await document);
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
