import { messageOf, type Problem } from "../core/errors.ts";
import { isRecord } from "../core/json.ts";
import { checkHarnessOptions } from "../harness.ts";
import {
  anything,
  type Check,
  expecting,
  fields,
  filledText,
  flag,
  id,
  listOf,
  mapOf,
  type Path,
  positive,
  text,
  whole,
} from "../lib/check.ts";
import { isBlank } from "../lib/text.ts";
import { checkSchema, checkToolName } from "../runtime/api/options.ts";
import { MAX_REPEATS, toArray } from "./cases.ts";

const MAX_TIMEOUT_SECONDS = 86_400;
/** Options that a cases file may not set: the run chooses them itself, or they need code. */
const RESERVED_OPTIONS = new Set(
  "model name store workspace project filesystem worker schedules retention tools middleware plugins".split(" "),
);

const problem = (path: Path, message: string): Problem[] => [{ path, message }];

const nonEmptyList =
  (item: Check): Check =>
  (value, path) =>
    Array.isArray(value) && !value.length ? problem(path, "is an empty list") : listOf(item)(value, path);

const oneOrMany =
  (item: Check): Check =>
  (value, path) =>
    (Array.isArray(value) ? nonEmptyList(item) : item)(value, path);

/**
 * Asks for quotes around a number or a boolean. YAML reads 1.50 as 1.5 and 007 as 7, so the written text cannot be
 * recovered.
 */
const quotedText =
  (check: Check): Check =>
  (value, path) =>
    typeof value === "number" || typeof value === "boolean"
      ? problem(path, "must be text: put it in quotes")
      : check(value, path);

const nonBlankText = quotedText(
  expecting("text that is not blank", (value) => typeof value === "string" && !isBlank(value)),
);

const pattern: Check = (value, path) => {
  if (typeof value !== "string") return nonBlankText(value, path);
  try {
    new RegExp(value);
    return nonBlankText(value, path);
  } catch (error) {
    return problem(path, `is not a regular expression (${messageOf(error)})`);
  }
};

const isUnsafePath = (file: string) =>
  /^[a-z]:|[\\\0]/i.test(file) || file.split("/").some((part) => part === "" || part === "..");

const byFilePath =
  (content: Check): Check =>
  (value, path) => [
    ...Object.keys(isRecord(value) ? value : {})
      .filter(isUnsafePath)
      .flatMap((file) =>
        problem([...path, file], "must be a file's path inside the workspace, with / between folders"),
      ),
    ...mapOf(content)(value, path),
  ];

const namedCall = fields({ name: checkToolName, args: mapOf(anything) }, { required: ["name"] });
const expectationFields = fields({
  text: oneOrMany(nonBlankText),
  notText: oneOrMany(nonBlankText),
  matches: oneOrMany(pattern),
  calls: oneOrMany((value, path) => (isRecord(value) ? namedCall : checkToolName)(value, path)),
  notCalls: oneOrMany(checkToolName),
  output: anything,
  files: byFilePath((value, path) => (typeof value === "boolean" ? [] : oneOrMany(nonBlankText)(value, path))),
});
const isEmpty = (value: unknown) => isRecord(value) && !Object.keys(value).length;
const expectation: Check = (value, path) =>
  isEmpty(value) || (isRecord(value) && isEmpty(value.files))
    ? problem(path, "expects nothing")
    : expectationFields(value, path);

const agentOptions: Check = (value, path) => {
  if (!isRecord(value)) return fields({})(value, path);
  const allowed = Object.entries(value).filter(([name]) => !RESERVED_OPTIONS.has(name));
  return [
    ...Object.keys(value).flatMap((name) =>
      RESERVED_OPTIONS.has(name) ? problem([...path, name], "cannot be set in a cases file") : [],
    ),
    ...checkHarnessOptions({ ...Object.fromEntries(allowed), model: "fake:fake" }, path),
  ];
};

const stubTool = fields(
  { name: checkToolName, description: filledText, input: checkSchema, deferred: flag, result: anything },
  { required: ["name", "description"] },
);
const setupFields = {
  agent: agentOptions,
  files: byFilePath(quotedText(text)),
  tools: listOf(stubTool),
  timeout: (value, path) =>
    Number(value) > MAX_TIMEOUT_SECONDS
      ? problem(path, `is in seconds, and at most ${MAX_TIMEOUT_SECONDS}`)
      : positive(value, path),
} satisfies Record<string, Check>;
const turnFields = {
  input: nonBlankText,
  session: quotedText(id),
  user: quotedText(id),
  output: checkSchema,
  approve: oneOrMany(checkToolName),
  expect: expectation,
};

const checkHasSchema: Check = (turn, path) =>
  isRecord(turn) && isRecord(turn.expect) && "output" in turn.expect && turn.output === undefined
    ? problem([...path, "expect", "output"], "needs a JSON Schema in output, beside input")
    : [];
const turn: Check = (value, path) => [
  ...fields(turnFields, { required: ["input"] })(value, path),
  ...checkHasSchema(value, path),
];
const caseFields = fields(
  { name: nonBlankText, tags: oneOrMany(nonBlankText), ...setupFields, ...turnFields, turns: nonEmptyList(turn) },
  { required: ["name"] },
);

const checkCase: Check = (value, path) => {
  const problems = [...caseFields(value, path), ...checkHasSchema(value, path)];
  if (!isRecord(value)) return problems;
  if (value.turns !== undefined) {
    for (const name of Object.keys(turnFields).filter((field) => field in value))
      problems.push(...problem([...path, name], "cannot go with turns: move it into a turn"));
  } else if (value.input === undefined) problems.push(...problem(path, "needs input, or turns"));
  if (![value, ...toArray(value.turns)].some((each) => isRecord(each) && "expect" in each))
    problems.push(...problem(path, "has no expect, so it could never fail"));
  return problems;
};

/** Every problem in a cases file. Keys that start with `x-` are ignored, so that they can hold YAML anchors. */
export function caseProblems(tree: Record<string, unknown>, checkModel: Check): Problem[] {
  const own = Object.fromEntries(Object.entries(tree).filter(([name]) => !name.startsWith("x-")));
  const shape = {
    models: nonEmptyList(checkModel),
    repeat: whole(1, MAX_REPEATS),
    ...setupFields,
    cases: nonEmptyList(checkCase),
  };
  const names = (Array.isArray(tree.cases) ? tree.cases : []).map((each) => each?.name);
  return [
    ...fields(shape, { required: ["cases"] })(own, []),
    ...names.flatMap((name, index) =>
      name && names.indexOf(name) < index ? problem(["cases", index, "name"], "is the name of an earlier case") : [],
    ),
  ];
}
