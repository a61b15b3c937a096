import type { InputRequest, Permissions } from "../../core/permissions.ts";
import { matchesWildcards } from "../../lib/wildcards.ts";
import { commandSubject } from "../../plugins/shell/subject.ts";
import { withoutOutputFilters } from "./output-filters.ts";
import { parseRestrictions } from "./restrictions.ts";

const NAME = String.raw`\w[\w:./-]*`;
const CHECKERS = "tsc|vitest|jest|mocha|eslint|biome|prettier|pytest|unittest|mypy|pyright|ruff|black|rspec|phpunit";

/**
 * The starts of commands that do the same kind of thing whatever follows. A shell, an interpreter, or a command that
 * deletes or publishes has none.
 */
const PREFIXES = [
  "git (status|diff|log|show|blame|ls-files|rev-parse|add|commit)",
  `(npm|pnpm|yarn|bun) (test|ls|outdated|run ${NAME})`,
  "(pnpm|yarn) (build|lint|typecheck)",
  `((npx|bunx|pnpm exec|uv run|poetry run|bundle exec|python3? -m) )?(${CHECKERS})`,
  "node --test",
  "cargo (build|check|test|clippy|fmt)",
  "(go|dotnet) (build|test|vet|fmt)",
  String.raw`(make|mvn|gradle|\./mvnw|\./gradlew) (build|compile|check|lint|test|verify)`,
].map((start) => new RegExp(`^${start}(?= |$)`));

/**
 * The pattern that "always" offers for a command, such as `git status *`. The space keeps `git diff *` from matching
 * `git difftool`. A rule must match every command of a line, so the pattern lets no compound command through.
 */
export function alwaysPattern({ tool, args }: InputRequest, { ask }: Permissions): string | undefined {
  if (tool !== "execute" || typeof args.command !== "string") return undefined;
  const { texts, opaque } = withoutOutputFilters(commandSubject(args.command));
  if (opaque || texts.length !== 1) return undefined;
  const prefix = PREFIXES.map((start) => start.exec(texts[0]!)?.[0]).find(Boolean);
  if (!prefix) return undefined;
  // A remembered rule wins over an ask rule, so it must not cover what one of those asks about.
  const overridesAskRule = parseRestrictions(ask).some(({ tool: name, pattern }) => {
    if (pattern === undefined || !matchesWildcards(name, tool)) return false;
    const start = pattern.split("*")[0]!;
    return start.startsWith(prefix) || prefix.startsWith(start);
  });
  return overridesAskRule ? undefined : `${prefix} *`;
}
