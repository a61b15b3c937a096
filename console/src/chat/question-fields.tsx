import type { InputRequest } from "../../../src/client/index.ts";
import { isRecord } from "../../../src/core/json.ts";

/** One property of the form that an MCP server asks for. */
export interface Field {
  name: string;
  label: string;
  description?: string;
  type: unknown;
  isRequired: boolean;
  initial: unknown;
  choices?: { value: string; label: string }[];
}

export type FieldValues = Record<string, unknown>;

function choicesOf({ enum: values, oneOf, anyOf }: Record<string, unknown>): Field["choices"] {
  if (Array.isArray(values)) return values.map((value) => ({ value: String(value), label: String(value) }));
  const titled = oneOf ?? anyOf;
  if (!Array.isArray(titled)) return undefined;
  return titled
    .filter(isRecord)
    .map((each) => ({ value: String(each.const), label: String(each.title ?? each.const) }));
}

/** The fields of a question's schema. `undefined` if it has no schema, or if plain text answers it. */
export function fieldsOf({ kind, args: { schema } }: InputRequest): Field[] | undefined {
  if (kind !== "question" || !isRecord(schema) || !isRecord(schema.properties)) return undefined;
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
  const fields = Object.entries(schema.properties).map(([name, given]): Field => {
    const property = isRecord(given) ? given : {};
    const { type, title, description, items } = property;
    return {
      name,
      label: String(title ?? name),
      description: typeof description === "string" ? description : undefined,
      type,
      isRequired: required.includes(name),
      initial: property.default ?? (type === "boolean" ? false : ""),
      choices: choicesOf(isRecord(items) ? items : property),
    };
  });
  const isPlainText = fields.length === 1 && fields[0]!.type === "string" && !fields[0]!.choices;
  return isPlainText ? undefined : fields;
}

const currentValue = ({ name, initial }: Field, values: FieldValues) =>
  Object.hasOwn(values, name) ? values[name] : initial;

/** The answer, without its empty fields. `undefined` while one of those is required. */
export function filledIn(fields: Field[], values: FieldValues): FieldValues | undefined {
  const isEmpty = (field: Field) => String(currentValue(field, values)).trim() === "";
  if (fields.some((field) => field.isRequired && isEmpty(field))) return undefined;
  const filled = fields.filter((field) => !isEmpty(field));
  return Object.fromEntries(filled.map((field) => [field.name, currentValue(field, values)]));
}

interface ControlProps {
  field: Field;
  value: unknown;
  onChange(value: unknown): void;
}

function Tick({ label, checked, onChange }: { label: string; checked: boolean; onChange(checked: boolean): void }) {
  return (
    <label class="tick">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

function Control({ field, value, onChange }: ControlProps) {
  const { type, choices, isRequired, description } = field;
  const label = isRequired ? `${field.label} *` : field.label;
  const about = description && <small class="hint">{description}</small>;
  if (type === "boolean") {
    return (
      <div>
        <Tick label={field.label} checked={value === true} onChange={onChange} />
        {about}
      </div>
    );
  }
  if (type === "array" && choices) {
    const chosen = Array.isArray(value) ? value : [];
    const toggle = (item: string) => (on: boolean) =>
      onChange(on ? [...chosen, item] : chosen.filter((each) => each !== item));
    return (
      <div class="labelled">
        {label}
        {about}
        {choices.map((choice) => (
          <Tick
            key={choice.value}
            label={choice.label}
            checked={chosen.includes(choice.value)}
            onChange={toggle(choice.value)}
          />
        ))}
      </div>
    );
  }
  const shared = { class: "field", required: isRequired, value: String(value) };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: both branches are controls
    <label class="labelled">
      {label}
      {about}
      {choices ? (
        <select {...shared} onChange={(event) => onChange(event.currentTarget.value)}>
          <option value="" />
          {choices.map((choice) => (
            <option key={choice.value} value={choice.value}>
              {choice.label}
            </option>
          ))}
        </select>
      ) : (
        <input {...shared} onInput={(event) => onChange(event.currentTarget.value)} />
      )}
    </label>
  );
}

interface Props {
  fields: Field[];
  values: FieldValues;
  onChange(values: FieldValues): void;
}

export function QuestionFields({ fields, values, onChange }: Props) {
  return (
    <>
      {fields.map((field) => (
        <Control
          key={field.name}
          field={field}
          value={currentValue(field, values)}
          onChange={(value) => onChange({ ...values, [field.name]: value })}
        />
      ))}
    </>
  );
}
