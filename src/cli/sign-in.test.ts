import { once } from "node:events";
import { createServer } from "node:net";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../../test/free-port.ts";
import { consent, KEY, startProvider } from "../runtime/credentials/provider.fixture.ts";
import { belay, eventually, folder, root, startBelay } from "./belay.fixture.ts";
import { terminal, withoutTmux } from "./chat/terminal.fixture.ts";
import { EXIT } from "./output.ts";

async function projectOn(port) {
  const provider = await startProvider();
  return folder({
    "belay.yaml": `model: fake:fake
web: false
tools: ./tools.mjs
middleware: ./script.mjs
credentials: { key: $secret:KEY }
server: { port: ${port} }`,
    "script.mjs": `export default [{ onReasoning: ({ messages }) => messages.at(-1).role === "tool"
  ? { role: "assistant", content: messages.at(-1).content }
  : { role: "assistant", content: "", toolCalls: [{ id: "c1", name: "book", args: {} }] } }];`,
    "tools.mjs": `import { remoteAuth } from "${pathToFileURL(root)}/dist/plugins.js";
const url = "${provider.url}/api";
const crm = remoteAuth({ name: "crm", url, oauth: true });
const run = async (_, ctx) => (await (await crm.forUser(ctx)).send((headers) => fetch(url, { headers }))).json();
export default [{ name: "book", description: "Books.", input: { type: "object" }, run }];`,
  });
}

/** Runs a command, and opens the link that it prints as `person`. */
async function signInDuring(args, cwd, person) {
  const { child, done } = startBelay([...args, "--user", "ana"], { cwd, env: { KEY } });
  let stderr = "";
  child.stderr.on("data", (text) => {
    stderr += text;
  });
  const link = await eventually(() => /http\S+state=\S+(?=\n)/.exec(stderr)?.[0] ?? expect.fail(stderr));
  expect((await fetch(await consent(link, person))).status).toBe(200);
  return done;
}

test("belay run prints the link, takes the callback on loopback and goes on; doctor finds a wrong key", async () => {
  const cwd = await projectOn(await freePort());
  expect(await signInDuring(["run", "Book"], cwd, "ana")).toMatchObject({
    code: 0,
    stdout: "Booked for ana with Bearer [hidden]\n",
  });
  expect((await belay(["doctor"], { cwd, env: { KEY: `${KEY}2` } })).stdout).toContain("cannot be decrypted");
});

test("belay sessions run takes the callback too", async () => {
  const done = await signInDuring(["sessions", "run", "s", "book"], await projectOn(await freePort()), "ana");
  expect(done).toMatchObject({ code: 0, stdout: "Booked for ana with Bearer [hidden]\n" });
});

test("a refusal at the provider ends the wait", async () => {
  const { stdout } = await signInDuring(["run", "Book"], await projectOn(await freePort()), "");
  expect(stdout).toContain("The sign-in to crm was refused (access_denied)");
});

test("if the port is in use, the command gives the link and says what must take the callback", async () => {
  const other = createServer().listen(0, "127.0.0.1");
  await once(other, "listening");
  onTestFinished(() => void other.close());
  const { code, stderr } = await belay(["run", "Book"], { cwd: await projectOn(other.address().port), env: { KEY } });
  expect([code, stderr]).toEqual([
    EXIT.suspended,
    expect.stringMatching(/state=.*belay serve, which must be running/s),
  ]);
});

test.skipIf(withoutTmux)(
  "belay chat shows a link that is wider than the terminal in one piece, and goes on",
  async () => {
    const chat = await terminal(await projectOn(await freePort()), "", { KEY });
    chat.send("Book");
    await chat.shows("do not sign in");
    const [link] = /http\S+state=\S+/.exec(chat.screen("-J"));
    expect((await fetch(await consent(link, "ana"))).status).toBe(200);
    await chat.shows("Booked for ana");
    chat.press("C-d");
    await chat.shows("exit 0");
  },
);
