import { clip, isRecord, type JsonSchema, toToolSchema } from "../../kit.ts";
import { type ApiDocument, type Fields, fieldsOf, itemsOf, resolve } from "./document.ts";
import { inlineSchema } from "./schema.ts";

const METHODS = ["get", "head", "options", "put", "delete", "post", "patch"];
const LOCATIONS = ["path", "query", "header", "cookie"] as const;
/** OpenAPI says to ignore the first three as parameters. The others route or frame the request. */
const RESERVED_HEADER =
  /^(accept|content-type|authorization|host|cookie|connection|upgrade|expect|te|content-length|transfer-encoding|accept-encoding|proxy-.*|x-forwarded-host|x-(http-)?method(-override)?)$/i;
const MAX_DESCRIPTION = 2000;

export const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;
export const FORM_TYPE = /^application\/x-www-form-urlencoded/i;
export const MULTIPART_TYPE = /^multipart\/form-data/i;

export interface Parameter {
  name: string;
  in: (typeof LOCATIONS)[number];
  /** The tool's argument. It differs from `name` only if that is taken. */
  argument: string;
  style: string;
  explode: boolean;
  /** The value is sent as JSON text. */
  isJson: boolean;
}

/** An operation as the document has it. */
export interface ListedOperation {
  /** Its `operationId`, or else its method and path, as in `get_bookings_ref`. */
  id: string;
  method: string;
  path: string;
  fields: Fields;
  /** Those of its path, and then its own. */
  parameters: unknown[];
}

export interface Operation extends Pick<ListedOperation, "method" | "path"> {
  description: string;
  input: JsonSchema;
  parameters: Parameter[];
  body?: { mediaType: string; encoding: Fields; isRequired: boolean };
  accept: string;
}

/** What the settings' `headers` supply. With a function that is known only at the call. */
export type SuppliedHeaders = string[] | "unknown";

export function listOperations(document: ApiDocument): ListedOperation[] {
  const paths = Object.entries(fieldsOf(document.root.paths)).filter(([path]) => !path.startsWith("x-"));
  return paths.flatMap(([path, given]) => {
    const item = fieldsOf(resolve(document, given));
    return METHODS.filter((method) => isRecord(item[method])).map((method) => {
      const fields = fieldsOf(item[method]);
      const id = String(fields.operationId || [method, ...(path.match(/[\p{L}\p{N}_-]+/gu) ?? [])].join("_"));
      const parameters = [...itemsOf(item.parameters), ...itemsOf(fields.parameters)];
      return { id, method: method.toUpperCase(), path, fields, parameters };
    });
  });
}

/** The parameters that the model gives. An operation's own replace those of its path. */
function parameterFields(document: ApiDocument, listed: ListedOperation, supplied: SuppliedHeaders): Fields[] {
  const byPlace = new Map<string, Fields>();
  // Some documents do not declare the parameters of a path.
  const implied = [...listed.path.matchAll(/\{([^}]+)\}/g)].map(([, name]) => ({ name, in: "path" }));
  for (const given of [...implied, ...listed.parameters]) {
    const fields = fieldsOf(resolve(document, given));
    if (typeof fields.name !== "string" || !LOCATIONS.some((location) => location === fields.in)) continue;
    const name = fields.in === "header" ? fields.name.toLowerCase() : fields.name;
    const isSupplied = supplied !== "unknown" && supplied.includes(name);
    if (fields.in === "header" && (isSupplied || RESERVED_HEADER.test(name))) continue;
    byPlace.set(`${fields.in} ${name}`, fields);
  }
  return [...byPlace.values()];
}

function toParameter(fields: Fields, argument: string): Parameter {
  const location = fields.in as Parameter["in"];
  const style = String(fields.style ?? (location === "query" || location === "cookie" ? "form" : "simple"));
  const explode = Boolean(fields.explode ?? style === "form");
  const isJson = Object.keys(fieldsOf(fields.content)).some((type) => JSON_TYPE.test(type));
  return { name: String(fields.name), in: location, argument, style, explode, isJson };
}

function withDescription(schema: unknown, description: unknown): Fields {
  return { ...fieldsOf(schema), ...(typeof description === "string" && { description }) };
}

function readBody(document: ApiDocument, { method, fields }: ListedOperation) {
  if (!fields.requestBody || method === "GET" || method === "HEAD") return undefined;
  const { content, required, description } = fieldsOf(resolve(document, fields.requestBody));
  const types = Object.keys(fieldsOf(content));
  const [structured] = [/^application\/json\s*(;|$)/i, JSON_TYPE, FORM_TYPE, MULTIPART_TYPE, /^\S+\/\*$/].flatMap(
    (pattern) => types.filter((type) => pattern.test(type)),
  );
  const chosen = structured ?? types[0] ?? "*/*";
  const media = fieldsOf(fieldsOf(content)[chosen]);
  const isText = !structured && types.length > 0;
  return {
    mediaType: chosen.includes("*") ? "application/json" : chosen,
    encoding: fieldsOf(media.encoding),
    isRequired: required === true,
    schema: isText ? { type: "string", description: `As ${chosen}.` } : withDescription(media.schema, description),
  };
}

function acceptHeader(document: ApiDocument, responses: unknown): string {
  const types = Object.entries(fieldsOf(responses))
    .filter(([status]) => status.startsWith("2"))
    .flatMap(([, response]) => Object.keys(fieldsOf(fieldsOf(resolve(document, response)).content)));
  return `${types.find((type) => JSON_TYPE.test(type)) ?? "application/json"}, */*;q=0.8`;
}

function describe({ method, path, fields }: ListedOperation): string {
  const texts = [fields.deprecated === true && "Deprecated.", fields.summary, fields.description];
  const about = [...new Set(texts)].filter((text) => typeof text === "string" && text).join("\n");
  return `${clip(about, MAX_DESCRIPTION)}\n${method} ${path}`.trim();
}

export function readOperation(document: ApiDocument, listed: ListedOperation, supplied: SuppliedHeaders): Operation {
  const body = readBody(document, listed);
  const schemas = new Map<string, Fields>(body ? [["body", body.schema]] : []);
  const required = body?.isRequired ? ["body"] : [];
  const parameters = parameterFields(document, listed, supplied).map((fields) => {
    let argument = String(fields.name);
    while (schemas.has(argument)) argument = `${fields.in}_${argument}`;
    const [media] = Object.values(fieldsOf(fields.content));
    schemas.set(argument, withDescription(fields.schema ?? fieldsOf(media).schema, fields.description));
    const mayBeSupplied = fields.in === "header" && supplied === "unknown";
    if (fields.in === "path" || (fields.required === true && !mayBeSupplied)) required.push(argument);
    return toParameter(fields, argument);
  });
  return {
    method: listed.method,
    path: listed.path,
    description: describe(listed),
    input: toToolSchema(inlineSchema(document, { properties: Object.fromEntries(schemas), required })),
    parameters,
    body: body && { mediaType: body.mediaType, encoding: body.encoding, isRequired: body.isRequired },
    accept: acceptHeader(document, listed.fields.responses),
  };
}
