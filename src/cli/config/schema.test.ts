import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { isRecord } from "../../core/json.ts";
import { checkHarnessOptions } from "../../harness.ts";
import { pathText } from "../../lib/check.ts";
import { sectionChecks } from "./load.ts";
import { MODULE_OPTIONS } from "./module-options.ts";
import { configSchema } from "./schema.ts";
import { alternatives, type SchemaNode } from "./schema-nodes.ts";

/** `oauth` is refused without these, and the schema does not state rules between options. */
const credentials = { key: "k".repeat(32), redirectUrl: "http://127.0.0.1/v1/oauth/callback" };
const checkAgent = (value, path) => checkHarnessOptions(isRecord(value) ? { credentials, ...value } : value, path);

const { agents, ...top } = configSchema.properties!;
const roots = [
  { name: "agent", node: agents.additionalProperties, check: checkAgent },
  ...Object.entries(sectionChecks).map(([name, check]) => ({ name, node: top[name], check })),
];

/** Every place that the schema describes, with a way to put a value there. */
function* places(node: SchemaNode, path = [], put = (value) => value) {
  yield { node, path, put };
  for (const { properties = {}, items, additionalProperties: rest } of alternatives(node)) {
    const kind = properties.kind ? { kind: properties.kind.enum![0] } : {};
    for (const [key, child] of Object.entries(properties)) {
      // The file names a module where the library takes what it exports.
      if (path.length || !MODULE_OPTIONS.includes(key))
        yield* places(child, [...path, key], (value) => put({ ...kind, [key]: value }));
    }
    if (items) yield* places(items, [...path, 0], (value) => put([value]));
    if (typeof rest === "object") yield* places(rest, [...path, "any"], (value) => put({ any: value }));
  }
}

const UNKNOWN = "q".repeat(40);
/** Options that only a program can give. */
const LIBRARY_ONLY = ["logger", "agent"];
const SAMPLES = [true, false, -1, 0, 1, 2, 1.5, 16, 100, 200, 5000];

test.each(roots)("the schema lists exactly the options that the checks know, for $name", ({ node, check }) => {
  const [described, known] = [{}, {}];
  for (const place of places(node)) {
    for (const { properties } of alternatives(place.node).filter((each) => each.properties)) {
      const kind = properties.kind?.enum[0];
      const name = [pathText(place.path), kind].join(" ");
      const { message } =
        check(place.put({ kind, [UNKNOWN]: 1 }), []).find(({ path }) => path.at(-1) === UNKNOWN) ?? {};
      const listed = message?.split("the known ones are ")[1].split(", ");
      described[name] = Object.keys(properties).sort();
      known[name] = listed?.filter((key) => key !== "none" && !LIBRARY_ONLY.includes(key)).sort();
    }
  }
  expect(described).toEqual(known);
});

test.each(roots)("the schema and the checks agree on numbers, switches and choices, for $name", ({ node, check }) => {
  const disagreements = new Set();
  for (const { node: inner, path, put } of places(node)) {
    // The schema leaves the shape of these open.
    if (!inner.type && !inner.anyOf) continue;
    const choices = alternatives(inner).flatMap((each) => each.enum ?? []);
    const isChoice =
      choices.length && alternatives(inner).every(({ type, enum: values }) => type !== "string" || values);
    for (const value of [...SAMPLES, ...choices, ...(isChoice ? ["other"] : [])]) {
      const checked = !check(put(value), []).some((problem) => pathText(problem.path) === pathText(path));
      const { valid } = new Validator(structuredClone(inner), "7").validate(value);
      // The schema states no upper bounds.
      if (valid !== checked && !(valid && value >= 16))
        disagreements.add(`${pathText(path)}: ${value} is ${checked ? "accepted" : "refused"}`);
    }
  }
  expect([...disagreements]).toEqual([]);
});
