import type { HarnessOptions } from "../harness.ts";

/**
 * Replays an exported session on an agent made from `options`, with the recorded replies and results, and rejects with
 * a diff of the first request that differs. `harness: false` is for an agent of `createReActAgent`.
 *
 * @example
 * await assertReplay(await readFile("refund.jsonl", "utf8"), { model, tools });
 */
export async function assertReplay(
  exported: string | Iterable<string> | AsyncIterable<string>,
  options: HarnessOptions,
  { harness = true }: { harness?: boolean } = {},
): Promise<void> {
  const { readRecording, replay, reportText } = await import("./replay/index.ts");
  const report = await replay(await readRecording(exported), options, { harness });
  if (!report.same) throw new Error(reportText(report));
}
