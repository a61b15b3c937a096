// Stands in for the shops' order system. Its orders are invented, and its refunds are lines in a file.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";

const ORDERS = [
  { shop: "north", number: "A-1042", postcode: "200120", item: "Kettle", usd: 80, phone: "+1 202 555 0142" },
  { shop: "south", number: "B-2077", postcode: "518000", item: "Desk lamp", usd: 45, phone: "+1 202 555 0177" },
];

export type Order = (typeof ORDERS)[number];

interface Refund {
  shop: string;
  number: string;
  usd: number;
  /** A second refund with the same key is not paid. */
  key: string;
}

const LEDGER = new URL(".belay/refunds.jsonl", import.meta.url);

function readRefunds(): Refund[] {
  const lines = existsSync(LEDGER) ? readFileSync(LEDGER, "utf8").split("\n") : [];
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** Sums are in cents, because 80 - 79.9 is less than 0.1 in floating point. */
const toCents = (usd: number) => Math.round(usd * 100);

/** People type "a 1042" for A-1042, and "200 120" for 200120. */
const plain = (code: string) => code.normalize("NFKC").replace(/[\s-]/g, "").toUpperCase();

/** The postcode shows that the order is the customer's own. */
export function findOrder(shop: string | undefined, number: string, postcode: string): Order {
  const order = ORDERS.find((each) => each.shop === shop && plain(each.number) === plain(number));
  if (!order || plain(order.postcode) !== plain(postcode)) {
    throw new Error(`This shop has no order ${number} with that postcode.`);
  }
  return order;
}

export function checkRefund({ shop, number, usd: total }: Order, usd: number, key: string): void {
  const others = readRefunds().filter((each) => each.shop === shop && each.number === number && each.key !== key);
  const left = others.reduce((rest, each) => rest - toCents(each.usd), toCents(total));
  if (toCents(usd) > left) throw new Error(`At most $${(left / 100).toFixed(2)} of ${number} can still be refunded.`);
}

export function payRefund(order: Order, usd: number, key: string): void {
  if (readRefunds().some((each) => each.key === key)) return;
  checkRefund(order, usd, key);
  const refund: Refund = { shop: order.shop, number: order.number, usd, key };
  mkdirSync(new URL(".", LEDGER), { recursive: true });
  appendFileSync(LEDGER, `${JSON.stringify(refund)}\n`, { flush: true });
}
