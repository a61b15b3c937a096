import { expect, test } from "vitest";
import { z } from "zod";
import { schemaFaults } from "./faults.ts";

const faultsOf = (schema) => schemaFaults(schema, []).map(({ path }) => path.join("."));

test.each([
  [{ type: "text" }, "type"],
  [{ type: "object", required: "a" }, "required"],
  [{ properties: { a: { pattern: "(" } } }, "properties.a.pattern"],
  [{ patternProperties: { "[": {} } }, "patternProperties"],
  [{ anyOf: [{}, null] }, "anyOf.1"],
  [{ items: { $ref: "#/$defs/missing" } }, "items.$ref"],
  [{ $ref: "other.json" }, "$ref"],
  [{ $ref: "#" }, "$ref"],
  [{ anyOf: [{ $ref: "#/$defs/a" }], $defs: { a: { not: { $ref: "#" } } } }, "anyOf.0.$ref"],
])("%j is wrong at %s", (schema, place) => expect(faultsOf(schema)).toEqual([place]));

test("recursion through a value, anchors, and properties named like keywords are sound", () => {
  const tree = z.object({
    type: z.email().nullable(),
    required: z.tuple([z.uuid(), z.iso.datetime()]),
    get children() {
      return z.array(tree);
    },
  });
  const anchored = { properties: { a: { $ref: "#port" } }, $defs: { port: { $anchor: "port" } } };
  const escaped = { $ref: "#/$defs/a~1%E6%B8%AF", $defs: { "a/港": true } };
  expect([z.toJSONSchema(tree), anchored, escaped].flatMap(faultsOf)).toEqual([]);
});
