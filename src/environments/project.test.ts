import { join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../../test/folder.ts";
import { started } from "./back-ends.fixture.ts";

test("a project function gives each session a folder of its own", async () => {
  const root = folder({ "ana/s1/a.txt": "one", "ana/s2/a.txt": "two" });
  const project = ({ userId, sessionId }) => (userId ? join(root, userId, sessionId) : undefined);
  const { room, sh } = await started({ project });
  expect(await room({ userId: "ana", sessionId: "s1" }).project.read("a.txt")).toBe("one");
  expect(await sh("cat a.txt", { userId: "ana", sessionId: "s2" })).toBe("two");
  expect([room({ sessionId: "s1" }).project, room({ userId: "ana" }).project]).toEqual([undefined, undefined]);
  expect(() => room({ userId: "bo", sessionId: "../ana/s1" }).project).toThrow("reads as a path");

  const gone = room({ userId: "ana", sessionId: "s3" });
  expect(() => gone.project).toThrow("project must name a folder");
  expect(await gone.list("")).toEqual([]);
});

test("an async project function is refused by name", async () => {
  const { room } = await started({ project: async () => folder() });
  expect(() => room({ sessionId: "s1" }).project).toThrow("cannot be async");
});
