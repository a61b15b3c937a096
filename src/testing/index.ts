export { assertReplay } from "./replay.ts";
export { sandboxConformance } from "./sandbox-conformance.ts";
export { scriptedModel } from "./scripted-model.ts";
export { storeConformance } from "./store-conformance.ts";
