import { EXIT } from "./output.ts";

type Stop = "SIGINT" | "SIGTERM";

/** Resolves at the first SIGINT or SIGTERM. A later Ctrl-C ends the process without waiting for it to wind down. */
export function waitForStopSignal(): Promise<Stop> {
  let askedAt: number | undefined;
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"] as const) {
      process.on(signal, () => {
        askedAt ??= Date.now();
        // npm passes on a Ctrl-C that the terminal has delivered too, so one press can arrive twice.
        if (signal === "SIGINT" && Date.now() - askedAt > 300) process.exit(EXIT.SIGINT);
        resolve(signal);
      });
    }
  });
}
