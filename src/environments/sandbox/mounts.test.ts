import { expect, test } from "vitest";
import { folder } from "../../../test/folder.ts";
import { viewOf } from "./mounts.ts";

test("a hidden path that ends in * covers each file that starts with it", () => {
  const root = folder({ "b.db-holder-1": "", "b.db-holder-2": "", "b.db-notes": "" });
  const mounts = viewOf({ root, hidden: ["b.db-holder-*", "absent/b.db-holder-*"] }, "/room", "write");
  expect(mounts.map(({ at }) => at).sort()).toEqual(["/room", "/room/b.db-holder-1", "/room/b.db-holder-2"]);
});
