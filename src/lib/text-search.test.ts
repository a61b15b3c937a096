import { expect, test } from "vitest";
import { excerpt, indexTerms, queryTerms, rankByWords } from "./text-search.ts";

test.each([
  ["翔云轮周五从上海出发", "上海"],
  ["翔云轮周五从上海出发", "云"],
  ["翔云轮周五从上海出发", "从上海出发"],
  ["订单MSKU123已到港", "msku123 到港"],
  ["ＡＢＣ Café", "abc café"],
  ["either a or b", '"a" (b* OR'],
])("%s is found by %s", (text, query) => {
  expect(queryTerms(query)).not.toEqual([]);
  expect(indexTerms(text)).toEqual(expect.arrayContaining(queryTerms(query)));
});

test("characters that are apart do not make a word", () => {
  expect(indexTerms("海上，上午")).not.toContain(queryTerms("上海")[0]);
});

test("every term is one that a store accepts", () => {
  for (const term of indexTerms(`${"a".repeat(9000)} 🚢 \0 x_y ${"𠀀".repeat(50)}`)) {
    expect(term).toMatch(/^[\p{L}\p{M}\p{N}]{1,32}$/u);
  }
});

test("an excerpt shows the match on one line", () => {
  const shown = excerpt(`${"🚢\n".repeat(500)}Ningbo${" quay".repeat(500)}`, ["ningbo"], 60);
  expect(shown).toMatch(/^….*Ningbo.*…$/);
  expect(shown.isWellFormed()).toBe(true);
});

const items = [
  ["send_mail", "Send a message about a booking."],
  ["cancelBooking", "Cancel a reservation."],
  ["list_ports", "List the ports of a country."],
  ["tide", "查询港口潮汐"],
];

test.each([
  ["cancel the bookings", ["cancelBooking", "send_mail"]],
  ["booking", ["cancelBooking", "send_mail"]],
  ["countries", ["list_ports"]],
  ["今天的潮汐", ["tide"]],
  ["sport", []],
  ["", []],
])("ranking %j gives %j", (query, names) => {
  expect(rankByWords(query, items, (item) => item).map(([name]) => name)).toEqual(names);
});
