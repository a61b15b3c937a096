import { type Check, expecting, fields, id, listOf } from "./check.ts";

const object = fields({}, { open: true });

/** The fields of whoever holds roles. */
export const roleFields = { roles: listOf(id), tenant: id };

export const authFields = { ...roleFields, claims: object };

/** A list of roles of which one is needed. Nobody could meet an empty one. */
export const someRoles: Check = (value, path) =>
  Array.isArray(value) && value.length
    ? listOf(id)(value, path)
    : expecting('a list of at least one role, such as ["manager"]', () => false)(value, path);
