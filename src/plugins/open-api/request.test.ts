import fc from "fast-check";
import { expect, test } from "vitest";
import { validate } from "../../engine/schema/validate.ts";
import { listOperations, readOperation } from "./operations.ts";
import { buildRequest } from "./request.ts";
import { specOf } from "./yard.fixture.ts";

function operationOf(path, fields, schemas = {}, supplied = []) {
  const document = { root: specOf({ [path]: { post: fields } }, { components: { schemas } }), unresolved: new Set() };
  return readOperation(document, listOperations(document)[0], supplied);
}
const BASE = "http://127.0.0.1/api/";
const withParameters = (path, parameters, args, headers = {}, base = BASE) =>
  buildRequest(operationOf(path, { parameters }), args, base, headers);
const bodyOf = (schema, type = "application/json", encoding?) => ({
  requestBody: { required: true, content: { [type]: { schema, encoding } } },
});
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const LIST = ["a,", "b"];
const OBJECT = { x: 1, y: "&" };

test.each([
  ["path", "simple", false, LIST, "/a%2C,b"],
  ["path", "simple", true, OBJECT, "/x=1,y=%26"],
  ["path", "label", true, LIST, "/.a%2C.b"],
  ["path", "matrix", false, OBJECT, "/;p=x,1,y,%26"],
  ["path", "matrix", true, LIST, "/;p=a%2C;p=b"],
  ["query", undefined, undefined, LIST, "/?p=a%2C&p=b"],
  ["query", undefined, undefined, false, "/?p=false"],
  ["query", undefined, undefined, null, "/"],
  ["query", "form", false, OBJECT, "/?p=x,1,y,%26"],
  ["query", "form", true, OBJECT, "/?x=1&y=%26"],
  ["query", "spaceDelimited", undefined, LIST, "/?p=a%2C%20b"],
  ["query", "pipeDelimited", undefined, LIST, "/?p=a%2C%7Cb"],
  ["query", "deepObject", true, { x: { y: 1 } }, "/?p%5Bx%5D%5By%5D=1"],
])("in a %s, style %s with explode %s writes %j", async (location, style, explode, p, wanted) => {
  const path = location === "path" ? "/{p}" : "/";
  const { url } = await withParameters(path, [{ name: "p", in: location, style, explode }], { p });
  expect(url.href).toBe(`http://127.0.0.1/api${wanted}`);
});

test("any text stays in its path segment and its query value", async () => {
  const marks = fc.constantFrom("/", "\\", ".", "%2e", "?", "#", "&", "=", "@", "\n", " ", "宁", "$&", "{q}");
  const texts = fc.string({ unit: marks }).filter((text) => !/^\.{0,2}$/.test(text));
  const staysText = fc.asyncProperty(texts, async (text) => {
    const { url } = await withParameters("/a/{p}/b", [{ name: "q", in: "query" }], { p: text, q: text });
    expect(url.pathname.split("/").map(decodeURIComponent)).toEqual(["", "api", "a", text, "b"]);
    expect([url.host, ...url.searchParams]).toEqual(["127.0.0.1", ["q", text]]);
  });
  await fc.assert(staysText, { seed: 1 });
});

test.each(["", ".", "..", [], [".."]])("the path segment %j is refused", async (p) => {
  await expect(withParameters("/a/{p}", [], { p })).rejects.toThrow("{p} is a part of the path");
});

test("no argument replaces a configured header, a cookie or the query of baseURL", async () => {
  const parameters = [
    ...["X-Key", "Host", "X-Desk"].map((name) => ({ name, in: "header" })),
    ...["sid", "lang"].map((name) => ({ name, in: "cookie" })),
    { name: "filter", in: "query" },
  ];
  const args = { "X-Key": "b", Host: "b", "X-Desk": "宁 7", sid: "b", lang: "zh; sid=b", filter: { key: "b", n: 1 } };
  const { url, headers } = await withParameters(
    "/",
    parameters,
    args,
    { "x-KEY": "a", Cookie: "sid=a" },
    `${BASE}?key=a`,
  );
  expect(url.search).toBe("?key=a&n=1");
  expect(headers).toEqual({
    accept: "application/json, */*;q=0.8",
    "x-key": "a",
    "x-desk": "%E5%AE%81 7",
    cookie: "sid=a; lang=zh%3B%20sid%3Db",
  });
  await expect(withParameters("/", parameters, { "X-Desk": "a\r\nX-Key: b" })).rejects.toThrow("line break");
  expect(operationOf("/", { parameters }, {}, ["x-key"]).input.properties).not.toHaveProperty("X-Key");
});

test("parameters of one name are told apart by their place", async () => {
  const parameters = ["id", "body"].map((name) => ({ name, in: "query" }));
  const operation = operationOf("/{id}", { parameters, ...bodyOf({}) });
  const { url, body } = await buildRequest(operation, { id: 1, query_id: 2, query_body: 3, body: [4] }, BASE, {});
  expect([url.href, String(body)]).toEqual([`${BASE}1?id=2&body=3`, "[4]"]);
});

test("a form is written as its encoding says, and a multipart one has a part for each item", async () => {
  const body = { to: "宁 &", tags: ["a", "b"], meta: { x: 1 }, raw: { x: 1 }, none: null };
  const send = (type) =>
    buildRequest(operationOf("/", bodyOf({}, type, { meta: { style: "deepObject" } })), { body }, BASE, {});
  const form = await send("application/x-www-form-urlencoded");
  const fields = [...new URLSearchParams(String(form.body))].join(";");
  expect(fields).toBe('to,宁 &;tags,a;tags,b;meta[x],1;raw,{"x":1}');
  const parts = await send("multipart/form-data");
  expect((await new Response(parts.body, { headers: parts.headers }).formData()).getAll("tags")).toEqual(["a", "b"]);
});

test("a 64-bit integer is sent with all its digits, and a string of digits stays a string", async () => {
  const id = "1234567890123456789";
  const properties = { ids: { items: { type: "integer", format: "int64" } }, ref: { type: "string" }, next: ref("A") };
  const operation = operationOf("/", bodyOf(ref("A")), { A: { properties } });
  const body = { next: { ids: [1, id], ref: id } };
  expect((await validate(operation.input, { body })).ok).toBe(true);
  expect(String((await buildRequest(operation, { body }, BASE, {})).body)).toBe(
    `{"next":{"ids":[1,${id}],"ref":"${id}"}}`,
  );
});

test("schemas that include each other are checked at every depth, without what only responses have", async () => {
  const { input } = operationOf("/", bodyOf(ref("Box")), {
    Box: {
      oneOf: [ref("Reefer")],
      required: ["id", "teu"],
      properties: { id: { readOnly: true }, teu: { type: "integer" }, on: { allOf: [ref("Box")], nullable: true } },
    },
    Reefer: { allOf: [ref("Box"), { properties: { cold: { type: "number", maximum: 0, exclusiveMaximum: true } } }] },
  });
  const fits = async (on) => (await validate(input, { body: { teu: 1, on } })).ok;
  const values = [null, { teu: 1, cold: -0.5 }, { teu: 1, cold: 0 }, { teu: 1, on: {} }];
  expect(await Promise.all(values.map(fits))).toEqual([true, true, false, false]);
});

test("a schema that would be huge keeps its upper levels", () => {
  const level = (n) => ({ properties: Object.fromEntries([..."abcdefgh"].map((name) => [name, ref(n + 1)])) });
  const { input } = operationOf(
    "/",
    bodyOf(ref(0)),
    Object.fromEntries(Array.from({ length: 30 }, (_, n) => [n, level(n)])),
  );
  expect(input.properties.body.properties.h.properties.h).toEqual({});
});
