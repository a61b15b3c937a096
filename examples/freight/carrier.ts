// Stands in for a shipping line's API. Its voyages are invented, and its bookings are lines in a file.
import { appendFile, mkdir, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";

export const voyages = [
  {
    vessel: "MSC AURORA",
    voyage: "V-2609A",
    route: "上海→鹿特丹",
    cutoff: "09-12",
    departs: "09-15",
    arrives: "10-17",
  },
  {
    vessel: "COSCO HARMONY",
    voyage: "V-2610B",
    route: "宁波→汉堡",
    cutoff: "09-19",
    departs: "09-22",
    arrives: "10-26",
  },
  {
    vessel: "EVER LOTUS",
    voyage: "V-2611C",
    route: "深圳→洛杉矶",
    cutoff: "09-24",
    departs: "09-27",
    arrives: "10-13",
  },
];

export interface Order {
  voyage: string;
  type: string;
  quantity: number;
  /** The customer's own reference, by which a booking can be found again. */
  reference: string;
}

/** US dollars for a container on each voyage, as in workspace/knowledge/rates.md. */
const RATES: Record<string, Record<string, number>> = {
  "V-2609A": { "20GP": 1450, "40GP": 2400, "40HQ": 2500 },
  "V-2610B": { "20GP": 1500, "40GP": 2450, "40HQ": 2550 },
  "V-2611C": { "20GP": 1700, "40GP": 2150, "40HQ": 2250 },
};
const HANDLING_USD = 120;
const DOCUMENTS_USD = 60;

export async function quote({ voyage, type, quantity }: Omit<Order, "reference">) {
  const rate = RATES[voyage]?.[type];
  if (!rate) throw new Error(`There is no rate for ${type} on the voyage ${voyage}.`);
  return { usd: (rate + HANDLING_USD) * quantity + DOCUMENTS_USD };
}

const ledger = () => process.env.FREIGHT_LEDGER ?? fileURLToPath(new URL(".belay/bookings.jsonl", import.meta.url));

export async function book(order: Order) {
  const booking = { number: `BK-${crypto.randomUUID().slice(0, 8).toUpperCase()}`, ...order };
  await mkdir(dirname(ledger()), { recursive: true });
  await appendFile(ledger(), `${JSON.stringify(booking)}\n`, { flush: true });
  return booking;
}

export async function findBooking(reference: string): Promise<Order | undefined> {
  const text = await readFile(ledger(), "utf8").catch((error) => {
    // Any other failure must not pass for "never booked".
    if (error.code !== "ENOENT") throw error;
    return "";
  });
  const bookings: Order[] = text.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  return bookings.find((booking) => booking.reference === reference);
}
