import type { Awaitable, JsonSchema } from "./json.ts";

type Issue = { readonly message: string; readonly path?: ReadonlyArray<PropertyKey | { key: PropertyKey }> };

/** The part of https://standardschema.dev that Belay uses. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly validate: (
      value: unknown,
    ) => Awaitable<{ readonly value: Output; readonly issues?: undefined } | { readonly issues: ReadonlyArray<Issue> }>;
    readonly types?: { readonly output: Output } | undefined;
  };
}

export type Schema = StandardSchema | JsonSchema;

// biome-ignore lint/suspicious/noExplicitAny: a plain JSON Schema carries no type, so the user supplies one
export type Infer<S> = S extends StandardSchema<infer Output> ? Output : any;

export function isStandardSchema(schema: unknown): schema is StandardSchema {
  return (typeof schema === "object" || typeof schema === "function") && schema !== null && "~standard" in schema;
}
