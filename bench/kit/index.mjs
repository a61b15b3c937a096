export { baselineTurn } from "./baseline.mjs";
export { lookup } from "./lookup.mjs";
export { clock, cpuMs, liveBytes, median, medians, percentile, scratchFolder, wallMs } from "./measure.mjs";
export { startMock } from "./mock.mjs";
