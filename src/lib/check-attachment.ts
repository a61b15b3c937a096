import { type Check, fields, text } from "./check.ts";

export const checkAttachment: Check = fields({ id: text, name: text, path: text }, { required: ["id", "name"] });
