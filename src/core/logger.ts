type Log = (fields: Record<string, unknown>, message: string) => void;

/** A pino logger fits. Fields never hold message text or secrets. */
export interface Logger {
  debug: Log;
  info: Log;
  warn: Log;
  error: Log;
}
