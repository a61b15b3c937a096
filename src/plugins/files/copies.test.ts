// Attached and shared files in a session that is forked, rewound, exported or replayed.
import { expect, test } from "vitest";
import { call, collect, harness } from "../../../test/agents.ts";
import { filePart } from "../../../test/documents.ts";
import { folder } from "../../../test/folder.ts";
import { scriptedModel } from "../../testing/index.ts";
import { ids, record } from "../../testing/replay/record.fixture.ts";

const RATES = [filePart("rates.csv", "port,rate\nNingbo,1900")];
const quote = () => [
  call("write_file", { path: "quote.txt", content: "1900" }),
  call("share_file", { path: "quote.txt" }),
  "Here.",
];

async function quoted(options = {}, later = []) {
  const agent = await harness({ model: scriptedModel([...quote(), ...later]), workspace: folder(), ...options });
  const reply = await agent.call(RATES, ids);
  return { agent, reply, session: agent.session(ids) };
}

const sharedIn = async (session) =>
  (await collect(session.events({ follow: false }))).filter(({ type }) => type === "file").map(({ path }) => path);
const uploadOf = async (session) => (await session.transcript())[0].content[0].attachment.path;

test.each([{ isolation: "user" }, { isolation: "session" }, { isolation: "session", filesystem: "store" }])(
  "a fork has the attached and the shared file, after the original is deleted: %o",
  async (options) => {
    const { agent, session } = await quoted(options, ["Bye."]);
    const fork = await session.fork({ sessionId: "fork" });
    await session.delete();
    const caller = { ...ids, sessionId: "fork" };
    expect(await sharedIn(fork)).toEqual(["quote.txt"]);
    expect(await agent.workspace(caller).read("quote.txt")).toBe("1900");
    expect(await agent.workspace(caller).read(await uploadOf(fork))).toContain("Ningbo");
    expect((await agent.call("Thanks.", caller)).files).toBeUndefined();
  },
);

test("a rewind that restores files keeps the upload, and the turn can share its file again", async () => {
  const { agent, reply, session } = await quoted({ checkpoints: true }, quote());
  const [message] = await session.transcript();
  const upload = await uploadOf(session);
  await session.rewind({ beforeTurn: reply.turnId, files: true });
  expect(await agent.workspace(ids).stat("quote.txt")).toBeUndefined();
  expect(await agent.workspace(ids).read(upload)).toContain("Ningbo");
  expect((await agent.call([message], ids)).files).toEqual(reply.files);
});

test("the turn after a rewind lists no file of the rewound turn", async () => {
  const { agent, reply, session } = await quoted({}, ["Hello."]);
  await session.rewind({ beforeTurn: reply.turnId });
  expect((await agent.call("Hi.", ids)).files).toBeUndefined();
});

test("an export holds the attachment's text and the file's event, for an agent that has neither file", async () => {
  const { session } = await quoted();
  const model = scriptedModel(["1900."]);
  const other = await harness({ model, workspace: folder() });
  const copy = await other.import((await collect(session.export())).join("\n"), ids);
  expect(await sharedIn(copy)).toEqual(["quote.txt"]);
  await other.call("Which rate?", ids);
  expect(JSON.stringify(model.requests)).toContain("| Ningbo | 1900 |");
});

test("a turn with an attached file, a shared file and sources replays without the files of its room", async () => {
  const script = [call("knowledge_search", { query: "berth" }), ...quote()];
  const files = { "knowledge/fees.md": "A berth costs 85." };
  const { again, facts } = await record(script, { files }, (agent) => agent.call(RATES, ids));
  expect(facts).toContainEqual(expect.objectContaining({ type: "file" }));
  const report = await again({ workspace: folder(files) });
  expect(report.difference).toBeUndefined();
  expect(report.requests).toBe(4);
});
