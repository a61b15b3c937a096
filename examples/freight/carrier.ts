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
