import type { Selection } from "../playwright/selection.ts";

// `mutate` and its reporter in Playwright's process speak through order.json and record.json, in one folder.

export interface RoundOrder {
  /** Default: all. */
  testIds?: string[];
  /** Playwright keeps its worker after a failure only if it expected one. */
  likelyToFail?: string[];
}

export interface RoundRecord {
  selection: Selection;
  tests: TestRecord[];
  /** Errors outside any test. */
  errors: string[];
}

export interface TestRecord {
  id: string;
  title: string;
  location: { file: string; line: number };
  /** The same for tests of one serial group, which can only run together. */
  serialGroup?: string;
  /** The same for tests that run in order in one worker. */
  sequence?: string;
  /** It belongs to another project's setup or teardown, which Playwright always runs in full. */
  isSetup: boolean;
  status: "passed" | "failed" | "timedOut" | "skipped" | "interrupted";
  asExpected: boolean;
  durationMs: number;
  error?: { message: string; hasLocation: boolean };
}
