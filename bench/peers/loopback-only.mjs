// Loaded first in every process of a contender. It refuses a connection to anything but this machine's loopback.
import { Socket } from "node:net";

const LOOPBACK = ["127.0.0.1", "::1", "localhost"];
const { connect } = Socket.prototype;

Socket.prototype.connect = function (...args) {
  // `net.connect` passes its arguments as one list.
  const [first, second] = args.flat();
  const { host, path } = typeof first === "object" ? first : { host: typeof second === "string" ? second : undefined };
  const target = path ?? host ?? "localhost";
  if (LOOPBACK.includes(target)) return connect.apply(this, args);
  console.error(`A contender asked for ${target}, and was refused: only loopback may be reached.`);
  process.nextTick(() => this.destroy(new Error("The benchmark allows no connection beyond loopback.")));
  return this;
};
