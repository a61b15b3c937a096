import { OAUTH_PREFIX, type SignInResult } from "../../core/credentials.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import type { SessionKey } from "../../core/store.ts";
import { hasExpired } from "../../session/approvals.ts";
import { answerItem } from "../../session/inbox.ts";
import { forgetClientIfUnknown } from "../credentials/clients.ts";
import { PROVIDER_TIMEOUT_MS } from "../credentials/provider-fetch.ts";
import { type PendingSignIn, readState } from "../credentials/sign-ins.ts";
import { type TokenRecord, tokenFields } from "../credentials/tokens.ts";
import { unlistUser, type Vault } from "../credentials/vault.ts";
import { loadView, unansweredRequests } from "../log/views.ts";
import { enqueue } from "./enqueue.ts";
import { type AgentScope, inSessionOrder } from "./scope.ts";

/** After this long, a callback whose node died can be opened again. */
const CLAIM_MS = 2 * PROVIDER_TIMEOUT_MS;

const lapsedError = () =>
  new BelayError("not_found", "This sign-in has been used, has lapsed or was withdrawn. Ask the agent again.");

/** The session's requests that one sign-in to this server ends. Throws unless the record's own is among them. */
async function waitingRequests(
  { runtime }: AgentScope,
  key: SessionKey,
  signIn: PendingSignIn,
): Promise<InputRequest[]> {
  const now = runtime.services.world.now();
  const requests = unansweredRequests(await loadView(runtime.store, key)).filter(
    (request) => request.kind === "authorization" && request.args.server === signIn.server && !hasExpired(request, now),
  );
  if (!requests.some(({ args }) => args.url === signIn.url)) throw lapsedError();
  return requests;
}

/** The user's tokens, or else why there are none. Throws if the provider is down. */
async function redeem(
  vault: Vault,
  signIn: PendingSignIn,
  query: URLSearchParams,
  now: number,
): Promise<TokenRecord | string> {
  const { server, origin, provider, client } = signIn;
  const code = query.get("code");
  if (!code || query.has("error")) {
    // The model reads this, and anyone who has the address can write it.
    const error = /^[a-z_]{1,40}$/.exec(query.get("error") ?? "")?.[0] ?? "no code";
    return `The sign-in to ${server} was refused (${error}). To use it, ask again and allow the access.`;
  }
  const { exchangeCode } = await import("../credentials/provider.ts");
  const grant = await exchangeCode(provider, client, {
    authorizationCode: code,
    codeVerifier: signIn.verifier,
    redirectUri: signIn.redirectUrl,
    iss: query.get("iss") ?? undefined,
  });
  if ("tokens" in grant) return { origin, provider, client, ...tokenFields(grant.tokens, now) };
  await forgetClientIfUnknown(vault, provider, grant.refused);
  return `The provider of ${server} gave no token (${grant.refused}). Ask again. If it keeps failing, check the server's oauth settings.`;
}

/** Takes a provider's callback: stores the user's tokens, and ends the wait. `undefined` if the state is not this agent's. */
export async function finishSignIn(scope: AgentScope, query: URLSearchParams): Promise<SignInResult | undefined> {
  const { vault, store, name: agent, services, closing } = scope.runtime;
  closing.throwIfAborted();
  const place = vault && readState(vault, query.get("state") ?? "");
  if (!vault || !place) return undefined;
  const { userId, name } = place;
  const signIn = (await vault.get<PendingSignIn>(userId, name))?.value;
  if (!signIn) throw lapsedError();
  const key = { agent, userId, sessionId: signIn.sessionId };
  await waitingRequests(scope, key, signIn);

  const now = services.world.now();
  const isClaimed = await vault.update<PendingSignIn>(userId, name, (current) =>
    (current.claimedUntil ?? 0) > now ? undefined : { ...current, claimedUntil: now + CLAIM_MS },
  );
  if (!isClaimed) throw lapsedError();
  const outcome = await redeem(vault, signIn, query, now).catch(async (error) => {
    await vault.update(userId, name, () => signIn);
    const message = `The provider of ${signIn.server} did not answer: ${messageOf(error)}. Load this page again.`;
    throw new BelayError("outcome_unknown", message);
  });

  // The request may have been withdrawn, or its user erased, while the provider was answering.
  const requests = await waitingRequests(scope, key, signIn);
  const error = typeof outcome === "string" ? outcome : undefined;
  if (!error) {
    await vault.put(userId, OAUTH_PREFIX + signIn.server, outcome);
    // A callback holds no lease, so no fence stops this write. An erasure just before it took the sign-in's record.
    if (!(await vault.get(userId, name))) {
      await vault.remove(userId, OAUTH_PREFIX + signIn.server);
      await unlistUser(store, agent, userId);
      throw lapsedError();
    }
  }
  const answer: Answer = error ? { decision: "deny", reason: error } : { decision: "approve" };
  for (const { id } of requests) {
    await inSessionOrder(scope, key, () => enqueue(scope, { key, items: [answerItem(id, answer)] }));
  }
  await vault.remove(userId, name);
  return { server: signIn.server, userId: userId || undefined, ...(error && { error }) };
}
