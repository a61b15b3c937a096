import type { Trial } from "../../eval/trial.ts";

const CELLS = 24;
const ERASE = "\r\x1b[2K";

export interface Progress {
  add(trial: Trial): void;
  /** Erases the line so that other output can be printed. The next run draws it again. */
  clear(): void;
}

/** One line on standard error, if that is a terminal. */
export function createProgress(total: number): Progress {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === "dumb") return { add() {}, clear() {} };
  const counts = { pass: 0, fail: 0, error: 0 };
  const began = performance.now();

  function draw(): void {
    const done = counts.pass + counts.fail + counts.error;
    const bar = "█".repeat(Math.floor((done / total) * CELLS)).padEnd(CELLS, "░");
    const seconds = Math.ceil((((performance.now() - began) / done) * (total - done)) / 1000);
    const facts = [
      `${done}/${total}`,
      `${counts.pass} passed`,
      `${counts.fail} failed`,
      counts.error && `${counts.error} errors`,
      done && `${seconds > 90 ? `${Math.round(seconds / 60)} min` : `${seconds} s`} left`,
    ];
    stderr.write(ERASE + `${bar} ${facts.filter(Boolean).join(" · ")}`.slice(0, (stderr.columns || 80) - 1));
  }

  draw();
  return {
    add({ verdict }) {
      counts[verdict]++;
      draw();
    },
    clear: () => void stderr.write(ERASE),
  };
}
