import { markIfTestsAreDue } from "./unfinished.ts";

export { type ProbeConfig, type ProbeProject, withDispatchProbe } from "./config.ts";
export { checkCoverage } from "./coverage.ts";
export { type Probe, type ProbeOptions, test } from "./fixtures.ts";
export { expect } from "./matchers.ts";
export type { Call, HandlerCall } from "./protocol.ts";

// The config imports this file, and may throw before it calls anything in it.
markIfTestsAreDue();
