import { format, isDateFormat } from "numfmt";
import { findAll, type XmlElement } from "./office-file.ts";

/** The days from Excel's usual day 0 to that of a workbook which counts from 1904. */
const DAYS_TO_1904 = 1462;
const ISO_DATE = "yyyy-mm-dd";
const CHINESE = { month: 'yyyy"年"m"月"', day: 'm"月"d"日"', time: 'h"时"mm"分"', seconds: 'h"时"mm"分"ss"秒"' };

/**
 * The formats that a workbook names only by number. Where Excel follows the computer's region, a date is in ISO
 * form and money has no symbol.
 */
const BUILT_IN: Record<string, string> = {
  1: "0",
  2: "0.00",
  3: "#,##0",
  4: "#,##0.00",
  5: "#,##0;(#,##0)",
  6: "#,##0;(#,##0)",
  7: "#,##0.00;(#,##0.00)",
  8: "#,##0.00;(#,##0.00)",
  9: "0%",
  10: "0.00%",
  11: "0.00E+00",
  12: "# ?/?",
  13: "# ??/??",
  14: ISO_DATE,
  15: "d-mmm-yy",
  16: "d-mmm",
  17: "mmm-yy",
  18: "h:mm AM/PM",
  19: "h:mm:ss AM/PM",
  20: "h:mm",
  21: "h:mm:ss",
  22: `${ISO_DATE} hh:mm`,
  30: ISO_DATE,
  31: 'yyyy"年"m"月"d"日"',
  37: "#,##0;(#,##0)",
  38: "#,##0;(#,##0)",
  39: "#,##0.00;(#,##0.00)",
  40: "#,##0.00;(#,##0.00)",
  41: "#,##0;(#,##0)",
  42: "#,##0;(#,##0)",
  43: "#,##0.00;(#,##0.00)",
  44: "#,##0.00;(#,##0.00)",
  45: "mm:ss",
  46: "[h]:mm:ss",
  47: "mm:ss.0",
  48: "##0.0E+0",
  ...Object.fromEntries([
    ...[27, 36, 50, 52, 57].map((id) => [id, CHINESE.month]),
    ...[28, 29, 51, 53, 54, 58].map((id) => [id, CHINESE.day]),
    ...[32, 34, 55].map((id) => [id, CHINESE.time]),
    ...[33, 35, 56].map((id) => [id, CHINESE.seconds]),
  ]),
};

/** Mends two things that Excel shows and text does not: a minus that is only a colour, and the Chinese AM and PM. */
function forText(code: string): string {
  const [positive, negative, ...rest] = code.replaceAll("上午/下午", "").split(";");
  if (negative === undefined) return positive!;
  const digitsOf = (section: string) => section.replace(/\[[a-z]+\s?\d*\]|_./gi, "").trim();
  const hasCondition = /\[[<>=]/.test(code);
  const looksPositive = negative !== "" && !hasCondition && digitsOf(negative) === digitsOf(positive!);
  return [positive, looksPositive ? `-${digitsOf(negative)}` : negative, ...rest].join(";");
}

/** Writes a number as a cell with this style shows it. */
export type ShowNumber = (value: number, style: number) => string;

export function numberFormatsOf(styles: Pick<XmlElement, "children"> | undefined, from1904: boolean): ShowNumber {
  const own = findAll(findAll(styles, "numFmts")[0], "numFmt");
  const codes = {
    ...BUILT_IN,
    ...Object.fromEntries(own.map(({ attribs }) => [attribs.numFmtId, forText(attribs.formatCode ?? "")])),
  };
  const byStyle = findAll(findAll(styles, "cellXfs")[0], "xf").map(({ attribs }) => codes[attribs.numFmtId ?? ""]);
  return (value, style) => {
    const code = byStyle[style];
    // Excel keeps 15 digits. A long number is written in full, as it is in a wide column.
    const plain = String(Number(value.toPrecision(15)));
    if (!code || /^(general|@)$/i.test(code)) return plain;
    try {
      const isShifted = from1904 && isDateFormat(code) && /[dy]/i.test(code);
      return format(code, isShifted ? value + DAYS_TO_1904 : value, { nbsp: false });
    } catch {
      // A format that the library does not know must not hide the value.
      return plain;
    }
  };
}
