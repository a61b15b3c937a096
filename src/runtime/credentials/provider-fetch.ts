import { fetchWithLimit } from "../../lib/http-request.ts";

export const PROVIDER_TIMEOUT_MS = 15_000;
const MAX_RESPONSE_BYTES = 1_000_000;

/** A `fetch` for a provider's small answers. */
export const providerFetch = (input: string | URL, init: RequestInit = {}): Promise<Response> =>
  fetchWithLimit(input, { ...init, signal: AbortSignal.timeout(PROVIDER_TIMEOUT_MS) }, MAX_RESPONSE_BYTES);
