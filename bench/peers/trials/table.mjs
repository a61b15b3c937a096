import { figure, markdownTable } from "../../kit/report.mjs";
import { bestOf, figureOf } from "../columns.mjs";
import { isBelay, isPeer } from "../lineup.mjs";
import { spreadOf } from "../table.mjs";

const KILLS = {
  afterWrite: "A kill after a write, in the next model call",
  inTool: "A kill in a tool, at its write",
  inSlowTool: "A kill in a tool, 0.5 s after its write",
  inStep: "A kill in a workflow's step, at `b`",
  inStepWithNoRetries: "The same, in a step that allows no retries",
  inScript: "A kill in a script, at `b`",
};
const TRIALS = { ...KILLS, approvedTwice: "An approval answered twice at once" };

const ENDINGS = {
  finished: "it goes on",
  asked: "a person is asked",
  told: "the model is told",
  failed: "the turn fails",
};

const hasRepeat = ({ paid }) => new Set(paid).size < paid.length;

function describe(outcome) {
  const writes = `\`${outcome.paid.join(" ")}\``;
  return `${hasRepeat(outcome) ? `**${writes}**` : writes}, ${ENDINGS[outcome.ending]}`;
}

/** Each different outcome, and how many runs gave it. */
const cellOf = (outcomes = []) =>
  [...Map.groupBy(outcomes, describe)].map(([words, same]) => `${words} (n=${same.length})`).join("; ");

/** A row that counts the trials in which some run's outcome `isBad`. Fewer is better. */
function countLine(rows, title, trials, isBad) {
  const counts = rows.map(({ samples }) => {
    const tried = Object.keys(trials).filter((key) => key in samples);
    return { bad: tried.filter((key) => samples[key].some(isBad)).length, of: tried.length };
  });
  const share = ({ bad, of }) => bad / of;
  const ours = counts[rows.findIndex(isBelay)];
  const isLost = ours && counts.some((each) => share(each) < share(ours));
  return [`${title}${isLost ? " (**Belay loses**)" : ""}`, ...counts.map(({ bad, of }) => `${bad} of ${of}`)];
}

function recoveryLine(rows) {
  const best = bestOf(rows, { key: "recoveryMs" });
  const isLost = best && isPeer(best) && rows.some(isBelay);
  const cells = rows.map((row) => {
    const own = figureOf(row, "recoveryMs");
    return own ? `${figure(own.value)} (${spreadOf(own)})` : "";
  });
  return [`Time to recover, ms${isLost ? " (**Belay loses**)" : ""}`, ...cells];
}

/** The trials as Markdown, or nothing if none ran. */
export function trialsTable(allRows) {
  const rows = allRows
    .filter(({ samples }) => Object.keys(TRIALS).some((key) => key in samples))
    .toSorted((a, b) => Number(b.served ?? false) - Number(a.served ?? false));
  if (!rows.length) return "";
  const lines = [
    ...Object.entries(TRIALS).map(([key, title]) => [title, ...rows.map(({ samples }) => cellOf(samples[key]))]),
    countLine(rows, "Trials in which a write ran twice", TRIALS, hasRepeat),
    countLine(rows, "Kills after which the turn waited for a person", KILLS, ({ ending }) => ending === "asked"),
    recoveryLine(rows),
  ];
  return markdownTable(["", ...rows.map(({ name }) => name.split(",")[0])], lines);
}
