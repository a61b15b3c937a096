import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { pdf } from "../../test/documents.ts";
import { belay, folder } from "./belay.fixture.ts";

/** A plugin whose model shares a file of the project, and then repeats what the user sent. */
const MODEL = `const model = {
  id: "own",
  generate: async ({ messages }) =>
    messages.at(-1).role === "tool"
      ? { text: JSON.stringify(messages.filter(({ role }) => role === "user")) }
      : { toolCalls: [{ name: "share_file", arguments: '{"path":"b.csv"}' }] },
};
export default [{ name: "own", prepare: () => ({ model }) }];`;

test("run attaches each file, and says where a file that comes back is", async () => {
  const config = "model: fake:fake\nplugins: ./model.mjs\nweb: false\nmemory: false\nproject: .\n";
  const cwd = folder({
    "belay.yaml": config,
    "model.mjs": MODEL,
    "a.pdf": pdf([[["宁波港", 72, 700]]]),
    "b.csv": "x;y",
  });
  const { code, stdout, stderr } = await belay(["run", "--attach", "a.pdf", "--attach", "b.csv", "Read."], { cwd });
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/宁波港.*\| x \| y \|/);
  expect(readFileSync(/^File: (.*) \(3 bytes\)$/m.exec(stderr)[1], "utf8")).toBe("x;y");

  const missing = await belay(["run", "--attach", "c.pdf", "Read."], { cwd });
  expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining("no file c.pdf") });
});

test("a file of knowledge/ that comes back is named where it is, and not in the user's room", async () => {
  const cwd = folder({
    "belay.yaml": "model: fake:fake\nplugins: ./model.mjs\nweb: false\nmemory: false\nworkspace: ./desk\n",
    "model.mjs": MODEL.replace("b.csv", "knowledge/b.csv"),
    "desk/knowledge/b.csv": "x;y",
  });
  const { stderr } = await belay(["run", "--user", "ana", "Send it."], { cwd });
  expect(readFileSync(/^File: (.*) \(3 bytes\)$/m.exec(stderr)[1], "utf8")).toBe("x;y");
});
