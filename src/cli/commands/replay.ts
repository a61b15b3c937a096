import { readFile } from "node:fs/promises";
import { messageOf } from "../../core/errors.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import { decodeText } from "../../lib/encoding.ts";
import { wholeEntries } from "../../runtime/log/export-import.ts";
import { headerLine } from "../../session/export-format.ts";
import { openStore } from "../../stores/open.ts";
import { readRecording, replay as replayRecording, reportText } from "../../testing/replay/index.ts";
import type { Recording } from "../../testing/replay/log-cursor.ts";
import { type Invocation, namedConfig } from "../arguments.ts";
import { readConfigFile } from "../config/file.ts";
import { agentNames } from "../config/layers.ts";
import { loadConfig } from "../config/load.ts";
import { EXIT, note, print, UsageError } from "../output.ts";
import { readStdin } from "../stdin.ts";
import { isStoreMissing, plainLogger, withRedactedErrors } from "../with-agent.ts";

/** Makes an error exit with 2, because replay's exit code 1 means that a request differs. */
function throwUsageError(error: unknown): never {
  throw new UsageError(messageOf(error));
}

async function fromFile(file: string): Promise<Recording> {
  if (file === "-" && process.stdin.isTTY) throw new UsageError("Name the export, or pipe it in.");
  const bytes = await (file === "-" ? readStdin({ megabytes: 500 }) : readFile(file)).catch((error) => {
    const hint = error.code === "ENOENT" ? " For a stored session, use --session." : "";
    throw new UsageError(`Cannot read ${file}: ${messageOf(error)}.${hint}`);
  });
  return readRecording((await decodeText(bytes)).text);
}

async function fromStore(store: Store | undefined, key: SessionKey): Promise<Recording> {
  const head = (await store?.get(key))?.head;
  if (head === undefined) {
    const whose = key.userId ? `for the user "${key.userId}"` : "without a user; name theirs with --user";
    throw new UsageError(`The agent "${key.agent}" has no session "${key.sessionId}" ${whose}.`);
  }
  const entries: Recording["entries"] = [];
  for await (const entry of wholeEntries(store!, key, head)) entries.push(entry);
  return { header: JSON.parse(headerLine(key, head)), entries };
}

/** Of several configured agents, an export goes to the one that recorded it, unless --agent says otherwise. */
async function withRecordedAgent(invocation: Invocation, { header }: Recording): Promise<Invocation> {
  const { values } = invocation;
  const file = await readConfigFile(namedConfig(invocation));
  if (values.agent || !file || !agentNames(file).includes(header.agent)) return invocation;
  return { ...invocation, values: { ...values, agent: header.agent } };
}

export async function replay(invocation: Invocation): Promise<number> {
  const { words, values, switches } = invocation;
  if (words.length + Number(values.session !== undefined) !== 1)
    throw new UsageError("Name one export, or one stored session with --session. See belay replay --help.");
  if (words.length && values.user) throw new UsageError("--user goes with --session: an export names its own user.");
  const exported = words[0] === undefined ? undefined : await fromFile(words[0]);
  const config = await loadConfig(exported ? await withRecordedAgent(invocation, exported) : invocation, "bill");
  for (const notice of config.notices) note(notice);
  const options = { ...config.agents[0]!, logger: plainLogger(config, note) };

  return withRedactedErrors(config, async () => {
    // Opening a SQLite file would make it.
    const absent = isStoreMissing(options);
    if (absent && !exported) throw new UsageError(`There is no store at ${options.store}. Name it with --store.`);
    const needsStore = !absent && (!exported || options.filesystem === "store");
    const store = needsStore ? await openStore(options.store, options).catch(throwUsageError) : undefined;
    try {
      const key = { agent: options.name, userId: values.user ?? "", sessionId: values.session ?? "" };
      const recording = exported ?? (await fromStore(store, key));
      const report = await replayRecording(recording, options, { harness: true, files: store?.files });
      const hidden = (_: string, value: unknown) => (typeof value === "string" ? config.redact(value) : value);
      print(switches.has("json") ? JSON.stringify(report, hidden) : config.redact(reportText(report)));
      return report.same ? EXIT.done : EXIT.failed;
    } finally {
      await store?.close();
    }
  });
}
