import { expect, test } from "vitest";
import { alwaysPattern } from "./always.ts";

const offered = (command, permissions = {}) => alwaysPattern({ tool: "execute", args: { command } }, permissions);

test.each([
  ["git status --short", "git status *"],
  ["npm run test:unit -- a.ts 2>&1", "npm run test:unit *"],
  ["python3 -m pytest -x", "python3 -m pytest *"],
  ["npm test 2>&1 | tail -n 20", "npm test *"],
  ["npm test | tail .env", undefined],
  ["npm test; head < .env", undefined],
  ["git difftool", undefined],
  ["git push", undefined],
  ["git -c core.pager=x log", undefined],
  ["rm -r build", undefined],
  ["python3 -c 'print(1)'", undefined],
  ["CI=1 npm test", undefined],
  ["npm test && git status", undefined],
  ["git log > log.txt", undefined],
  ["git commit -m $(date)", undefined],
])("always offers for %s: %s", (command, pattern) => {
  expect(offered(command)).toBe(pattern);
});

test("no prefix is offered that would override an ask rule", () => {
  expect(offered("git commit -m x", { ask: ["Bash(git commit --amend:*)"] })).toBeUndefined();
  expect(offered("git commit -m x", { ask: ["execute(git push*)"] })).toBe("git commit *");
});
