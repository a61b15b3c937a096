import type { BelayAgent } from "../core/agent.ts";
import { OAUTH_CALLBACK_PATH } from "../core/credentials.ts";
import type { InputRequest } from "../core/permissions.ts";
import type { Listener } from "../server/listen.ts";
import { isLoopback } from "../server/origins.ts";

/**
 * Listens for the callback of a sign-in. `undefined` if the request is of another kind, or its callback goes to another
 * machine or to a port that is in use. A server on the same store is then expected to take it.
 */
export async function listenForSignIn(agent: BelayAgent, { kind, args }: InputRequest): Promise<Listener | undefined> {
  if (kind !== "authorization" || !URL.canParse(args.url)) return undefined;
  const address = new URL(args.url).searchParams.get("redirect_uri") ?? "";
  if (!URL.canParse(address)) return undefined;
  const { protocol, hostname, port, pathname } = new URL(address);
  if (protocol !== "http:" || !isLoopback(hostname) || pathname !== OAUTH_CALLBACK_PATH) return undefined;

  const [{ listen }, { signInResponse }] = await Promise.all([
    import("../server/listen.ts"),
    import("../server/sign-in-route.ts"),
  ]);
  const answer = (request: Request) => signInResponse([agent], request);
  return listen(answer, { host: hostname, port: Number(port || 80) }).catch(() => undefined);
}
