const VARIABLE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;
const ANY_PLACEHOLDER = /\$\{(?!credential:)[^}]*\}/;

interface FillOptions {
  /** Default `process.env`. */
  variables?: Record<string, string | undefined>;
  /** The other placeholders that must not go out as they are written. Default: all but `${credential:name}`. */
  refused?: RegExp;
  /** Gets each value that is filled in, so that it can be kept out of logs. */
  onValue?(value: string): void;
}

/**
 * Fills in `${VAR}` and `${VAR:-default}` as a shell does, but throws at a variable that is not set.
 *
 * @example
 * fillVariables("${PORT:-8080}", { variables: {} }); // "8080"
 */
export function fillVariables(text: string, options: FillOptions = {}): string {
  const { variables = process.env, refused = ANY_PLACEHOLDER, onValue } = options;
  const [other] = refused.exec(text.replace(VARIABLE, "")) ?? [];
  if (other) throw new Error(`${other} cannot be filled in; write \${NAME} for an environment variable`);
  return text.replace(VARIABLE, (_, name: string, fallback?: string) => {
    const value = variables[name] || (fallback ?? variables[name]);
    if (value === undefined) throw new Error(`the variable ${name} is not set; set it, or write \${${name}:-}`);
    onValue?.(value);
    return value;
  });
}
