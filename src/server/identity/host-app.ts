import type { Auth } from "../../core/auth.ts";
import { toJson } from "../../core/json.ts";
import { HttpError } from "../../http/errors.ts";
import { unlessAborted } from "../../lib/abort.ts";
import { fields, id, refuse } from "../../lib/check.ts";
import { authFields } from "../../lib/check-auth.ts";
import type { AuthSettings } from "../options.ts";
import { originNotAllowedError } from "../origins.ts";
import type { Settings } from "../settings.ts";
import { authOf, type Identity } from "./identity.ts";

type HostAuthenticate = NonNullable<AuthSettings["authenticate"]>;

const TIMEOUT_SECONDS = 5;
// Other fields are refused: with a misspelt `tenant`, the caller's roles would reach every tenant.
const checkResult = fields({ userId: id, ...authFields }, { required: ["userId"] });

async function askHostApp(authenticate: HostAuthenticate, request: Request): Promise<Identity | undefined> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), TIMEOUT_SECONDS * 1000);
  try {
    const result = await unlessAborted(deadline.signal, authenticate(request));
    if (!result) return undefined;
    refuse("invalid_config", "auth.authenticate gave a wrong result", checkResult(result, []));
    return { userId: result.userId, auth: authOf(toJson(result) as Partial<Auth>), trusted: false };
  } catch (cause) {
    // The cause goes only to the log, because it may quote a cookie or the host app's database.
    const problem = deadline.signal.aborted ? `gave no answer in ${TIMEOUT_SECONDS} seconds` : "failed";
    throw new HttpError("auth_unavailable", `The server's auth.authenticate ${problem}. Try again shortly.`, { cause });
  } finally {
    clearTimeout(timer);
  }
}

/** A browser sends cookies with a request from any site, so the page must be the server's own or one that is listed. */
function checkOrigin(request: Request, { origins, publicUrl }: Settings): void {
  const origin = request.headers.get("origin");
  if (origin === null || origins.includes(origin)) return;
  if (publicUrl && origin === new URL(publicUrl).origin) return;
  // Only the host is compared, because a proxy in front may have ended TLS.
  const host = request.headers.get("host") ?? new URL(request.url).host;
  if (URL.canParse(origin) && new URL(origin).host === host.toLowerCase()) return;
  throw originNotAllowedError();
}

/** The caller that `auth.authenticate` admits, if it admits one. */
export async function identityFromHostApp(
  authenticate: HostAuthenticate,
  request: Request,
  settings: Settings,
): Promise<Identity | undefined> {
  const identity = await askHostApp(authenticate, request);
  if (identity) checkOrigin(request, settings);
  return identity;
}
