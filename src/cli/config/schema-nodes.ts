// Builders for the JSON Schema of belay.yaml.

export interface SchemaNode {
  type?: string;
  description?: string;
  properties?: Record<string, SchemaNode>;
  additionalProperties?: boolean | SchemaNode;
  required?: string[];
  items?: SchemaNode;
  anyOf?: SchemaNode[];
  enum?: readonly unknown[];
  [keyword: string]: unknown;
}

export const alternatives = (node: SchemaNode): SchemaNode[] => node.anyOf?.flatMap(alternatives) ?? [node];

export const about = (description: string, node: SchemaNode): SchemaNode => ({ description, ...node });
export const text: SchemaNode = { type: "string" };
export const flag: SchemaNode = { type: "boolean" };
export const off: SchemaNode = { type: "boolean", enum: [false] };
export const amount: SchemaNode = { type: "number", minimum: 0 };
export const positive: SchemaNode = { type: "number", exclusiveMinimum: 0 };
export const whole = (minimum: number): SchemaNode => ({ type: "integer", minimum });
export const choice = (...values: string[]): SchemaNode => ({ type: "string", enum: values });
export const either = (...anyOf: SchemaNode[]): SchemaNode => ({ anyOf });
export const list = (items: SchemaNode): SchemaNode => ({ type: "array", items });
export const map = (additionalProperties: SchemaNode): SchemaNode => ({ type: "object", additionalProperties });
export const oneOrMany = (node: SchemaNode) => either(node, list(node));
export const object = (properties: Record<string, SchemaNode>, ...required: string[]): SchemaNode => ({
  type: "object",
  properties,
  additionalProperties: false,
  ...(required.length && { required }),
});

export const scalar = either(text, { type: "number" }, flag);
export const seconds = either(positive, text);
