import { prefixOf } from "./mounted-request.ts";
import type { Settings } from "./settings.ts";

/** Where clients reach the server, with no slash at the end: what comes before `/v1`. */
export function baseUrlOf(request: Request, { publicUrl }: Settings): string {
  if (publicUrl) return publicUrl;
  const url = new URL(request.url);
  if (request.headers.get("x-forwarded-proto")?.startsWith("https")) url.protocol = "https:";
  return url.origin + prefixOf(request);
}
