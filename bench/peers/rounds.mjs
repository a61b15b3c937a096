import assert from "node:assert/strict";
import { clock } from "../kit/index.mjs";

/** What is measured again after the first round, which has everything. The figures that move most come first. */
const LATER_ROUNDS = [
  ["steps", "workflow", "start", "deltas", "recovery"],
  ["steps", "workflow", "start", "disk", "long", "crowd"],
  ["steps", "start", "deltas", "long", "crowd", "recovery", "trials"],
  ["steps", "workflow", "start", "deltas", "disk", "long", "crowd", "recovery", "trials"],
];

/** A contender that hangs would otherwise cost a time-out in every measure. */
const MOST_FAILURES = 3;

export const MOST_ROUNDS = LATER_ROUNDS.length + 1;

/**
 * Takes samples into each row's `samples`, and gives the names of what failed. The contenders take turns, so that a
 * slow minute of the machine falls on all alike. The first round always runs whole. A later one begins with its
 * quickest samples, and leaves out each that would end after `deadline`.
 */
export async function takeSamples({ measures, rows, mock, sizes, rounds, deadline }) {
  const jobs = measures.flatMap(([name, { take, suits = () => true }]) =>
    rows.filter(suits).map((contender) => ({ name, take, contender })),
  );

  async function run(job, round) {
    const { name, take, contender } = job;
    const started = clock();
    try {
      const failures = jobs.filter((each) => each.contender === contender && each.hasFailed).length;
      assert.ok(failures < MOST_FAILURES, `it has failed ${MOST_FAILURES} times, so it is not tried`);
      const sample = await take({ contender, mock, sizes });
      for (const [key, value] of Object.entries(sample))
        contender.samples[key] = [...(contender.samples[key] ?? []), value];
      job.tookMs = clock() - started;
      console.error(`round ${round}, ${name}: ${contender.id}, ${(job.tookMs / 1000).toFixed(1)} s`);
    } catch (error) {
      job.hasFailed = true;
      console.error(`round ${round}, ${name}: ${contender.id} did not do the work: ${error.message}`);
    }
  }

  for (const job of jobs) await run(job, 1);
  for (const [index, names] of LATER_ROUNDS.slice(0, rounds - 1).entries()) {
    const again = jobs.filter(({ name, hasFailed }) => names.includes(name) && !hasFailed);
    for (const job of again.sort((a, b) => a.tookMs - b.tookMs)) {
      if (clock() + job.tookMs < deadline) await run(job, index + 2);
    }
  }
  return jobs.filter(({ hasFailed }) => hasFailed).map(({ name, contender }) => `\`${name}\` of \`${contender.id}\``);
}
