import { createInterface, type Key } from "node:readline";
import { PassThrough, Writable } from "node:stream";
import stringWidth from "string-width";
import { stripControls } from "../terminal-text.ts";

/** Stands for a newline inside readline's single line. It is a noncharacter, so no text holds it. */
const BREAK = "\ufdd0";
const graphemes = new Intl.Segmenter();

export interface Editor {
  text(): string;
  beforeCursor(): string;
  insert(text: string): void;
  /** Replaces `typed`, which ends at the cursor. */
  replace(typed: string, text: string): void;
  press(text: string | undefined, key: Key): void;
  /** Empties the editor, and gives what it held, which joins the history. */
  take(): string;
  clear(): void;
  /** The text in rows of at most `width` cells, and where the cursor is in them. */
  layout(width: number): { rows: string[]; row: number; column: number };
}

/** Node's readline does the editing and keeps the history; it draws nothing. `history` is newest first. */
export function createEditor(history: string[]): Editor {
  const line = createInterface({
    input: new PassThrough(),
    output: new Writable({ write: (_chunk, _encoding, done) => done() }),
    terminal: true,
    history: history.map((entry) => stripControls(entry).replaceAll("\n", BREAK)),
    historySize: 500,
    removeHistoryDuplicates: true,
  });
  const text = () => line.line.replaceAll(BREAK, "\n");
  const insert = (added: string) =>
    line.write(stripControls(added.replace(/\r\n?|[\u2028\u2029]/g, "\n")).replaceAll("\n", BREAK));

  /** Moves the cursor to the line above or below, if there is one. */
  function changeLine(step: number): boolean {
    const lines = line.line.split(BREAK);
    const before = line.line.slice(0, line.cursor).split(BREAK);
    const target = before.length - 1 + step;
    if (lines[target] === undefined) return false;
    const start = [...lines[target]].slice(0, [...before.at(-1)!].length).join("");
    Object.assign(line, { cursor: [...lines.slice(0, target), start].join(BREAK).length });
    return true;
  }

  return {
    text,
    beforeCursor: () => text().slice(0, line.cursor),
    insert,
    replace(typed, added) {
      for (const _ of typed) line.write(null, { name: "backspace" });
      insert(added);
    },
    press(typed, key) {
      if ((key.name === "up" && changeLine(-1)) || (key.name === "down" && changeLine(1))) return;
      if (typed && !key.ctrl && !key.meta && stripControls(typed) === typed) insert(typed);
      else if (!typed || key.ctrl || key.meta || key.name === "backspace") line.write(null, key);
    },
    take() {
      const taken = text();
      line.write(null, { name: "return" });
      return taken;
    },
    clear() {
      line.write(null, { name: "end" });
      line.write(null, { name: "u", ctrl: true });
    },
    layout(width) {
      const rows = [""];
      let cells = 0;
      let cursor: { row: number; column: number } | undefined;
      let index = 0;
      // Piece by piece, since segmenting one long text takes quadratic time.
      for (const piece of line.line.match(/.{1,400}\p{M}*/gsu) ?? []) {
        for (const { segment } of graphemes.segment(piece)) {
          const shown = segment === "\t" ? "  " : segment.replace(BREAK, "");
          const size = stringWidth(shown);
          if (cells + size > width) [cells, rows[rows.length]] = [0, ""];
          if (index >= line.cursor) cursor ??= { row: rows.length - 1, column: cells };
          index += segment.length;
          rows[rows.length - 1] += shown;
          cells += size;
          if (segment.startsWith(BREAK)) [cells, rows[rows.length]] = [0, ""];
        }
      }
      return { rows, ...(cursor ?? { row: rows.length - 1, column: cells }) };
    },
  };
}
