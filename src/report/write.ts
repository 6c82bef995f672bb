import { rmSync } from "node:fs";
import { join } from "node:path";
import { KitError, messageOf } from "../system/errors.ts";
import { writeWhole } from "../system/files.ts";
import { attempt } from "../system/values.ts";
import { renderHtml } from "./html/page.ts";
import { renderJunit } from "./junit.ts";
import { renderMarkdown } from "./markdown.ts";
import { renderSarif } from "./sarif.ts";
import type { Report } from "./schema.ts";

const renderers: Record<string, (report: Report) => string> = {
  "report.json": (report) => `${JSON.stringify(report, null, 2)}\n`,
  "report.html": renderHtml,
  "junit.xml": renderJunit,
  "report.sarif": renderSarif,
  "summary.md": renderMarkdown,
};

/** Writes report.json, unless the one that is there must stay, and every format that is rendered from it. */
export function writeReport(folder: string, report: Report, { keepsJson = false } = {}): void {
  const formats = Object.entries(renderers).filter(([file]) => !keepsJson || file !== "report.json");
  try {
    for (const [file, render] of formats) writeWhole(join(folder, file), render(report));
  } catch (error) {
    // An earlier green report must not speak for this run, and a full disk still lets a file be removed.
    for (const [file] of formats) attempt(() => rmSync(join(folder, file)));
    throw new KitError(`The report cannot be written to ${folder}: ${messageOf(error)}`);
  }
}
