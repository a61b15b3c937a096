import { lookup } from "../../work.mjs";

export default [lookup];
