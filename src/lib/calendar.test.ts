import { afterEach, expect, test, vi } from "vitest";
import { today } from "./calendar.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

test.each([
  ["Asia/Shanghai", "2027-01-01", "Friday"],
  ["America/Lima", "2026-12-31", "Thursday"],
])("the day in %s is the same whether it is named or is the process's zone", (timeZone, date, weekday) => {
  vi.useFakeTimers({ now: Date.UTC(2026, 11, 31, 20) });
  vi.stubEnv("TZ", timeZone);
  expect([today(timeZone), today()]).toEqual(Array(2).fill({ date, weekday, timeZone }));
});

test.each([
  [-330, "UTC+05:30"],
  [300, "UTC-05:00"],
  [0, "UTC"],
])("with no TZ, a zone %i minutes behind UTC is shown as %s", (minutes, shown) => {
  vi.stubEnv("TZ", "");
  vi.spyOn(Date.prototype, "getTimezoneOffset").mockReturnValueOnce(minutes);
  expect(today().timeZone).toBe(shown);
});
