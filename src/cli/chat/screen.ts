import stringWidth from "string-width";
import { hardWrap } from "./style.ts";

export interface Frame {
  /** Lines that go to the scrollback, above the live ones. */
  settled: string[];
  /** Lines that the next frame replaces. Those at the top are left out if they do not fit. */
  live: string[];
  /** In the live lines, counted from their end, where no line may be wider than the screen. */
  cursor: { up: number; column: number };
}

export interface Screen {
  width(): number;
  height(): number;
  draw(frame: Frame): void;
}

/** An ordinary scrolling terminal whose last lines are drawn again and again. */
export function createScreen(out: NodeJS.WriteStream): Screen {
  // The last column stays empty, because terminals disagree on where the cursor is after it.
  const width = () => Math.max((out.columns || 80) - 1, 10);
  const height = () => Math.max(out.rows || 24, 4);
  let aboveCursor: number[] = [];
  let column = 0;

  function draw({ settled, live, cursor }: Frame) {
    // A terminal that has been made narrower has wrapped what was drawn before.
    const columns = width() + 1;
    const rows = aboveCursor.reduce(
      (sum, cells) => sum + Math.max(1, Math.ceil(cells / columns)),
      Math.floor(column / columns),
    );
    const most = height() - 1;
    const lines = live
      .slice(-most)
      .flatMap((line) => hardWrap(line, width()))
      .slice(-most);
    aboveCursor = lines.slice(0, -1 - cursor.up).map((line) => stringWidth(line));
    column = cursor.column;
    const move = (cells: number, direction: string) => (cells > 0 ? `\x1b[${cells}${direction}` : "");
    // Erasing from the second column keeps tmux from taking a full-height erase as a cleared screen to save.
    const erase = `\r${move(rows, "A")}\x1b[2K\x1b[C\x1b[J\r`;
    const body = [...settled, ...lines].join("\r\n");
    out.write(`\x1b[?2026h${erase}${body}\r${move(cursor.up, "A")}${move(column, "C")}\x1b[?2026l`);
  }

  return { width, height, draw };
}
