import { encodeBody } from "./body.ts";
import type { Fields } from "./document.ts";
import type { HttpRequest } from "./http.ts";
import type { Operation, Parameter } from "./operations.ts";
import { formPairs, headerText, isGiven, joinPairs, pathText } from "./styles.ts";

type Argument = { parameter: Parameter; value: unknown };

function fillSegment(template: string, given: Argument[]): string {
  if (!template.includes("{")) return template;
  const segment = template.replace(/\{([^}]+)\}/g, (_, name) => {
    const argument = given.find(({ parameter }) => parameter.name === name);
    return argument ? pathText(argument.parameter, argument.value) : "";
  });
  // No escape protects these: an address with such a segment means another path.
  if (/^\.{0,2}$/.test(segment)) throw new Error(`${template} is a part of the path, so it cannot be "${segment}".`);
  return segment;
}

function buildUrl(baseURL: string, template: string, inPath: Argument[], inQuery: Argument[]): URL {
  // Some documents tell operations apart by a fixed query or a fragment in the path.
  const [path = "", fixedQuery = ""] = template.replace(/#.*/, "").split("?");
  const segments = path.replace(/^\//, "").split("/");
  const url = new URL(baseURL);
  url.pathname = [url.pathname.replace(/\/+$/, ""), ...segments.map((each) => fillSegment(each, inPath))].join("/");
  const fixed = [url.search.slice(1), fillSegment(fixedQuery, inPath)];
  const fixedNames = new URLSearchParams(fixed.join("&"));
  const pairs = inQuery.flatMap(({ parameter, value }) => formPairs(parameter, value));
  url.search = [...fixed, joinPairs(pairs.filter(([name]) => !fixedNames.has(name)))].filter(Boolean).join("&");
  return url;
}

function cookieHeader(configured: string, given: Argument[]): string {
  const taken = configured.split(";").map((cookie) => cookie.split("=")[0]!.trim());
  const pairs = given.flatMap(({ parameter, value }) => formPairs(parameter, value));
  const added = pairs.filter(([name]) => !taken.includes(name));
  return [configured, joinPairs(added, "; ")].filter(Boolean).join("; ");
}

export const withLowerCaseNames = (headers: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));

/** The request for one call. No argument replaces one of `configuredHeaders`, or a part of `baseURL`. */
export async function buildRequest(
  operation: Operation,
  args: Fields,
  baseURL: string,
  configuredHeaders: Record<string, string>,
): Promise<HttpRequest> {
  const givenIn = (location: Parameter["in"]): Argument[] =>
    operation.parameters
      .filter(({ argument, in: at }) => at === location && Object.hasOwn(args, argument) && isGiven(args[argument]))
      .map((parameter) => {
        const value = args[parameter.argument];
        return { parameter, value: parameter.isJson ? JSON.stringify(value) : value };
      });

  const body = await encodeBody(operation, args.body);
  const headers: Record<string, string> = { accept: operation.accept };
  for (const { parameter, value } of givenIn("header")) {
    headers[parameter.name.toLowerCase()] = headerText(parameter, value);
  }
  if (body) headers["content-type"] = body.type;
  Object.assign(headers, withLowerCaseNames(configuredHeaders));
  const cookie = cookieHeader(headers.cookie ?? "", givenIn("cookie"));
  if (cookie) headers.cookie = cookie;
  const url = buildUrl(baseURL, operation.path, givenIn("path"), givenIn("query"));
  return { method: operation.method, url, headers, body: body?.bytes };
}
