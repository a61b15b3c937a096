import { configSchema } from "../config/schema.ts";
import { EXIT, print } from "../output.ts";

export async function schema(): Promise<number> {
  print(JSON.stringify(configSchema, null, 2));
  return EXIT.done;
}
