import { collect, harness, keptLog } from "../../../test/agents.ts";
import { folder } from "../../../test/folder.ts";
import { scriptedModel } from "../scripted-model.ts";
import { readRecording, replay } from "./index.ts";

export const ids = { userId: "ana", sessionId: "s1" };

/** Runs a real agent, and gives a way to replay its session with some options changed. */
export async function record(script, options = {}, act = (agent) => agent.call("Go.", ids)) {
  const { files, window, ...rest } = options;
  const workspace = folder(files);
  const model = scriptedModel(script, { contextWindow: window });
  const agent = await harness({ ...rest, workspace, model });
  await act(agent, agent.session(ids));
  const lines = await collect(agent.session(ids).export());
  const facts = lines.slice(1).flatMap((line) => JSON.parse(line).facts);
  const unused = scriptedModel([], { contextWindow: window });
  const again = async (changes = {}, from = lines) =>
    replay(
      await readRecording(from),
      { ...rest, workspace, model: unused, logger: keptLog(), ...changes },
      { harness: true },
    );
  return { agent, workspace, lines, facts, again, unused };
}

/** The same export without the fields that the first release did not log. */
export function asOlderRelease([header, ...entries]) {
  const stripped = entries.map((line) => {
    const entry = JSON.parse(line);
    const facts = entry.facts.map(({ refused: _refused, hidden: _hidden, release: _release, ...fact }) => fact);
    return JSON.stringify({ ...entry, facts });
  });
  return [header, ...stripped];
}
