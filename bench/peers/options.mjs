import { parseArgs } from "node:util";
import { LINEUP } from "./lineup.mjs";
import { MOST_ROUNDS } from "./rounds.mjs";

const FLAGS = {
  small: { type: "boolean" },
  write: { type: "boolean" },
  rounds: { type: "string" },
  minutes: { type: "string", default: "10" },
};

const usageOf = (measures) => `Usage: npm run bench:peers -- [flag ...] [measure ...] [contender ...]
  --small      tiny sizes and one round, to see that every contender works
  --rounds N   at most N rounds of samples, from 1 to ${MOST_ROUNDS} (${MOST_ROUNDS})
  --minutes N  after the first round, begin nothing that would end later than this (${FLAGS.minutes.default})
  --write      write a whole run into docs/benchmarks.md
Measures: ${Object.keys(measures).join(", ")}
Contenders: ${LINEUP.map(({ id }) => id).join(", ")}`;

function parse(measures) {
  const { values, positionals } = parseArgs({ options: FLAGS, allowPositionals: true });
  const { small, write } = values;
  const unknown = positionals.find((name) => !Object.hasOwn(measures, name) && !LINEUP.some(({ id }) => id === name));
  if (unknown) throw new Error(`${unknown} is not a measure or a contender.`);
  if (write && (small || positionals.length)) throw new Error("--write is only for a whole run, at full size.");
  const rounds = Number(values.rounds ?? (small ? 1 : MOST_ROUNDS));
  if (!Number.isInteger(rounds) || rounds < 1 || rounds > MOST_ROUNDS) {
    throw new Error(`--rounds must be from 1 to ${MOST_ROUNDS}, not ${values.rounds}.`);
  }
  const minutes = Number(values.minutes);
  if (!(minutes > 0)) throw new Error(`--minutes must be a number above 0, not ${values.minutes}.`);

  const namedMeasures = Object.entries(measures).filter(([name]) => positionals.includes(name));
  const namedContenders = LINEUP.filter(({ id }) => positionals.includes(id));
  return {
    small,
    write,
    rounds,
    minutes,
    measures: namedMeasures.length ? namedMeasures : Object.entries(measures),
    contenders: namedContenders.length ? namedContenders : LINEUP.filter(({ onlyByName }) => !onlyByName),
  };
}

/** What the command line asks for. If it is wrong, says why and exits. */
export function readOptions(measures) {
  try {
    return parse(measures);
  } catch (error) {
    console.error(`${error.message}\n${usageOf(measures)}`);
    process.exit(2);
  }
}
