import type { z } from "zod";
import type { Problem } from "../core/errors.ts";
import { isRecord } from "../core/json.ts";
import { closestName, refuse } from "../lib/check.ts";

type Issue = z.core.$ZodIssue;

/** The issues of the union member that the value came closest to; `undefined` if no single member is closest. */
function closestUnionMember(members: Issue[][]): Issue[] | undefined {
  const isWrongType = (issue: Issue) =>
    (issue.code === "invalid_type" && !issue.path.length) || issue.code === "unrecognized_keys";
  const lacksDiscriminator = ({ code, input, path }: Issue) =>
    code === "invalid_union" && isRecord(input) && !(path.at(-1)! in input);
  const distance = (issues: Issue[]) => issues.length + issues.filter(lacksDiscriminator).length * 100;
  const [first, second] = members
    .filter((issues) => !issues.some(isWrongType))
    .sort((a, b) => distance(a) - distance(b));
  return second && distance(second) === distance(first!) ? undefined : first;
}

function problemsOf(issue: Issue, parentPath: Problem["path"], known: string[]): Problem[] {
  const path = [...parentPath, ...(issue.path as Problem["path"])];
  switch (issue.code) {
    case "unrecognized_keys":
      return issue.keys.slice(0, 50).map((key) => {
        const near = path.length === 1 && closestName(key, known);
        return { path: [...path, key], message: `is not a known field${near ? `; did you mean ${near}?` : ""}` };
      });
    case "invalid_union": {
      const inner = closestUnionMember(issue.errors)?.slice(0, 20);
      if (inner) return inner.flatMap((each) => problemsOf(each, path, known));
      break;
    }
    case "invalid_type":
      if (issue.input === undefined) return [{ path, message: "is required" }];
  }
  return [{ path, message: issue.message.replace(/^(Invalid|Too) [^:.]*[:.] expected (\w+ to be )?/i, "must be ") }];
}

/** Throws one `invalid_input` that names every wrong field, under `place`. */
export function validate<S extends z.ZodType>(schema: S, value: unknown, place: string): z.output<S> {
  const result = schema.safeParse(value, { reportInput: true });
  if (!result.success) {
    const known = "shape" in schema ? Object.keys(schema.shape as object) : [];
    const problems = result.error.issues.slice(0, 50).flatMap((issue) => problemsOf(issue, [place], known));
    refuse("invalid_input", "The request is wrong", problems);
  }
  return result.data as z.output<S>;
}
