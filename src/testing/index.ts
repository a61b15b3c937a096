export { assertReplay } from "./replay.ts";
export { scriptedModel } from "./scripted-model.ts";
export { storeConformance } from "./store-conformance.ts";
