import { Code } from "../ui/code.tsx";
import { Diff } from "../ui/diff.tsx";
import { asJson } from "../ui/format.ts";

type Args = Record<string, unknown>;

const isBrief = (value: unknown) =>
  typeof value === "string" ? value.length <= 200 && !value.includes("\n") : JSON.stringify(value).length <= 80;

/** The arguments in a few words, for a card's one line. */
export function summarizeArguments(args: Args = {}): string {
  const main = args.command ?? args.path ?? args.task ?? args.question;
  const values = typeof main === "string" ? [main] : Object.values(args).filter((value) => typeof value !== "object");
  return values.join(" · ").slice(0, 200);
}

/** Separates the arguments that have a view of their own: an edit, a new file or a command. */
function featureOf(tool: string, args: Args) {
  const { old_string: before, new_string: after, ...ofEdit } = args;
  if (typeof before === "string" && typeof after === "string") {
    return { fields: ofEdit, feature: <Diff before={before} after={after} /> };
  }
  const { content, ...ofWrite } = args;
  if (tool === "write_file" && typeof content === "string") {
    const language = String(args.path).split(".").at(-1);
    return { fields: ofWrite, feature: <Code text={content} language={language} /> };
  }
  const { command, ...ofCommand } = args;
  if (tool === "execute" && typeof command === "string") {
    return { fields: ofCommand, feature: <Code text={command} language="bash" wrap /> };
  }
  return { fields: args, feature: undefined };
}

/** Every argument is shown, since a person may be approving the call. */
export function Arguments({ tool, args }: { tool: string; args: Args }) {
  const { fields, feature } = featureOf(tool, args);
  const entries = Object.entries(fields);
  return (
    <>
      {entries.length > 0 && (
        <dl class="fields">
          {entries.map(([name, value]) => {
            const isText = typeof value === "string";
            return (
              <div key={name}>
                <dt>{name}</dt>
                <dd>
                  {isBrief(value) ? (
                    <span>{isText ? value : JSON.stringify(value)}</span>
                  ) : (
                    <Code text={isText ? value : asJson(value)} language={isText ? undefined : "json"} wrap />
                  )}
                </dd>
              </div>
            );
          })}
        </dl>
      )}
      {feature}
    </>
  );
}
