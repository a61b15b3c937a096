import { isRecord, type JsonSchema } from "../../kit.ts";
import { type Fields, fieldsOf, itemsOf } from "./document.ts";
import { FORM_TYPE, JSON_TYPE, MULTIPART_TYPE, type Operation } from "./operations.ts";
import { LONG_INTEGER } from "./schema.ts";
import { asText, formPairs, isGiven, joinPairs } from "./styles.ts";

const LONG_INTEGER_TEXT = new RegExp(LONG_INTEGER);

/** A schema, and all those that judge the same value through it. */
function withBranches(input: JsonSchema, given: unknown): Fields[] {
  if (!isRecord(given)) return [];
  const defined = typeof given.$ref === "string" && fieldsOf(input.$defs)[given.$ref.replace("#/$defs/", "")];
  const branches = [defined, ...itemsOf(given.allOf), ...itemsOf(given.anyOf)];
  return [given, ...branches.flatMap((branch) => withBranches(input, branch))];
}

/** `JSON.stringify`, except that a string of digits is written as a number where the schema has a 64-bit integer. */
function exactJson(input: JsonSchema, value: unknown, candidates: unknown[]): string {
  const schemas = [...new Set(candidates)].flatMap((schema) => withBranches(input, schema));
  if (Array.isArray(value)) {
    const itemSchemas = schemas.map(({ items }) => items);
    return `[${value.map((item) => exactJson(input, item, itemSchemas)).join(",")}]`;
  }
  if (isRecord(value)) {
    const members = Object.entries(value).map(([key, inner]) => {
      const innerSchemas = schemas.map((schema) => fieldsOf(schema.properties)[key] ?? schema.additionalProperties);
      return `${JSON.stringify(key)}:${exactJson(input, inner, innerSchemas)}`;
    });
    return `{${members.join(",")}}`;
  }
  const isInteger = typeof value === "string" && schemas.some(({ pattern }) => pattern === LONG_INTEGER);
  return isInteger && LONG_INTEGER_TEXT.test(value) ? value : JSON.stringify(value);
}

function formFields(value: unknown): [string, unknown][] {
  if (!isRecord(value)) throw new Error("body is sent as a form, so it must be an object.");
  return Object.entries(value).filter(([, field]) => isGiven(field));
}

function formText(value: unknown, encoding: Fields): string {
  const pairs = formFields(value).flatMap(([name, field]) => {
    const { style, explode } = fieldsOf(encoding[name]);
    // Unless the document gives it a style, an object is one field of JSON.
    const isJson = isRecord(field) && style === undefined && explode === undefined;
    const styled = { name, style: String(style ?? "form"), explode: Boolean(explode ?? (style ?? "form") === "form") };
    return formPairs(styled, isJson ? asText(field) : field);
  });
  return joinPairs(pairs);
}

async function multipart(value: unknown): Promise<{ type: string; bytes: Buffer }> {
  const form = new FormData();
  for (const [name, field] of formFields(value)) for (const item of [field].flat()) form.append(name, asText(item));
  const encoded = new Response(form);
  return { type: encoded.headers.get("content-type")!, bytes: Buffer.from(await encoded.arrayBuffer()) };
}

/** The request's body for the argument `body`, if there is one to send. */
export async function encodeBody(
  { body, input }: Operation,
  value: unknown,
): Promise<{ type: string; bytes: Buffer } | undefined> {
  if (!body || value === undefined || (value === null && !body.isRequired)) return undefined;
  const type = body.mediaType;
  if (MULTIPART_TYPE.test(type)) return multipart(value);
  if (FORM_TYPE.test(type)) return { type, bytes: Buffer.from(formText(value, body.encoding)) };
  const text = JSON_TYPE.test(type) ? exactJson(input, value, [fieldsOf(input.properties).body]) : asText(value);
  return { type, bytes: Buffer.from(text) };
}
