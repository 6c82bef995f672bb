import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { readRecording, recordingFile, replay } from "../recorded/replay.ts";
import { checkout, judgementOf } from "./project.ts";

const MAX_TEXT_LENGTH = 4000;
const STALE = "The recorded evidence is stale: run `npm run test:record`";

const evidenceFileOf = (project) => join(project.temp, "evidence.json");

/** Runs `check`, and keeps the evidence for `expectFreshRecording`. */
export function checkAndRecord(project, args = [], env = {}) {
  const node = ["--import", join(checkout, "test/recorded/recorder.js"), join(checkout, "dist/cli/main.js")];
  return project.run(process.execPath, [...node, "check", ...args], { ...env, EVIDENCE_FILE: evidenceFileOf(project) });
}

/**
 * Ids and times differ from run to run, so a recording is fresh if it has the same fields and is judged the same.
 * `guests` are plugins that only share the run.
 */
export function expectFreshRecording(project, name, guests = []) {
  const all = JSON.parse(readFileSync(evidenceFileOf(project), "utf8"), (_key, value) =>
    typeof value === "string" ? portable(value, project) : value,
  );
  expect(all.map(replay).map(judgementOf)).toEqual(project.report().runs[0].plugins.map(judgementOf));
  const live = all.filter(({ plugin }) => !guests.includes(plugin.id));
  if (process.env.RECORD_EVIDENCE)
    writeFileSync(recordingFile(name), `[\n${live.map((each) => JSON.stringify(each)).join(",\n")}\n]\n`);
  // A run on another release has no recording to be held against.
  if (process.env.OPENCLAW_VERSION) return;
  expect(live.map(outline), STALE).toEqual(readRecording(name).map(outline));
}

function portable(text, { root, temp }) {
  return text
    .slice(0, MAX_TEXT_LENGTH)
    .replaceAll(root, "/project")
    .replaceAll(encodeURI(root), "/project")
    .replaceAll(temp, "/temp")
    .replaceAll(checkout, "/kit/")
    .replaceAll(`${homedir()}/`, "/home/")
    .replaceAll(/[^\s"'(]*\/node_modules\/openclaw\//g, "/host/");
}

function outline(recorded) {
  const { id, tools, findings } = replay(recorded);
  return {
    id,
    version: recorded.version,
    fields: [...new Set(fieldsIn(recorded))].toSorted((a, b) => a.localeCompare(b)),
    tools: tools.map(({ name, verdict, standIn, calls }) => [
      name,
      verdict,
      standIn,
      calls.map(({ stages }) => stages),
    ]),
    findings: findings.map(({ tool, code, severity, location }) => [tool, code, severity, location]),
  };
}

function fieldsIn(value, path = "") {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsIn(item, path));
  // These hold a plugin's own data, whose keys are no fields of the evidence.
  if (typeof value !== "object" || value === null || /\.(args|arguments|schema|offeredSchema|hints|madeUp)$/.test(path))
    return [];
  return Object.entries(value).flatMap(([key, inner]) => [`${path}.${key}`, ...fieldsIn(inner, `${path}.${key}`)]);
}
