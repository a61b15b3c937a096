/** Reads a webhook's body, which is JSON, or a form that holds JSON in its `payload` field. */
export function parsePayload<Payload>(headers: Headers, body: Buffer): Payload {
  const isForm = headers.get("content-type")?.includes("x-www-form-urlencoded");
  return JSON.parse(isForm ? (new URLSearchParams(body.toString()).get("payload") ?? "{}") : body.toString());
}
