import { expect, test } from "vitest";
import { parseTime } from "./times.ts";

const ONE_AM = Date.UTC(2030, 0, 31, 1);

test.each([
  ONE_AM,
  new Date(ONE_AM),
  "2030-01-31T01:00:00.000Z",
  "2030-01-31t01:00z",
  " 2030-01-31 09:00:00 +08:00 ",
  "2030-01-31T09:00+0800",
  "2030-01-31T09:00+08",
])("%j is one time", (given) => {
  expect(parseTime(given)).toBe(ONE_AM);
});

test("text with no offset is read in the zone that is given", () => {
  expect(parseTime("2030-01-31T09:00", "Asia/Shanghai")).toBe(ONE_AM);
  expect(parseTime("2030-07-01 09:00", "Europe/Berlin")).toBe(Date.UTC(2030, 6, 1, 7));
  expect(parseTime("2020-07-01 09:00", "Europe/Berlin")).toBe(Date.UTC(2020, 6, 1, 7));
});

test.each([
  ["Thursday", "must be an ISO date and time"],
  ["May 2030", "must be an ISO date and time"],
  ["2030-01-31", "must be an ISO date and time"],
  ["2030-02-30T09:00Z", "is not in the calendar"],
  ["2030-01-31T25:00Z", "is not in the calendar"],
  ["2030-01-31T09:00", "has no time zone"],
  ["2030-01-31T09:00+99:00", "must be a valid"],
  [ONE_AM / 1000, "not seconds or a delay"],
  [-1, "not seconds or a delay"],
  [Number.NaN, "must be a valid"],
  [new Date("never"), "must be a valid"],
  [null, "must be a valid"],
  [Infinity, "before the year 3000"],
])("%j is refused, with the cause", (given, cause) => {
  expect(() => parseTime(given)).toThrow(cause);
});
