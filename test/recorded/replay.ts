import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { judgeCall } from "../../src/diagnosis/judge-call.ts";
import { Tallies } from "../../src/diagnosis/tally.ts";
import { hostFacts } from "../../src/hosts/openclaw/facts.ts";
import { reportPlugin } from "../../src/report/build.ts";

export const recordingFile = (name) => fileURLToPath(new URL(`${name}.json`, import.meta.url));

/** The evidence of each plugin of a real run, as `npm run test:record` wrote it. */
export const readRecording = (name) => JSON.parse(readFileSync(recordingFile(name), "utf8"));

/** What today's judge makes of one plugin's evidence, as it would stand in a report. */
export function replay({ version, plugin, calls, rules }) {
  const subject = { plugin, host: hostFacts(version), fullyConfigured: false };
  const tallies = new Tallies();
  for (const call of calls) tallies.add(judgeCall(call, subject));
  return reportPlugin({ subject, tallies, rules: { ...rules, uncallable: new Map(rules.uncallable) } }, "/project");
}
