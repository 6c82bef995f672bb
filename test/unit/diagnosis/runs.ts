import { judgeCall } from "../../../src/diagnosis/judge-call.ts";
import { Tallies } from "../../../src/diagnosis/tally.ts";
import { reportRun } from "../../../src/engine/judging.ts";
import { Secrets } from "../../../src/evidence/secrets.ts";
import { buildReport } from "../../../src/report/build.ts";
import { FORM, subject } from "./evidence.ts";

/** The report of a run that observed this of one plugin. */
export function reportFrom(about, tallies, { strict, problems, secrets = [], ...given } = {}) {
  const rules = { tools: {}, forms: [FORM], strictParameters: false, undispatched: "hint", ...given };
  const stack = {
    resources: {
      settings: { root: "/project" },
      secrets: Secrets.of(secrets),
      confinement: { caveats: () => [], enforcement: { method: "landlock", enforced: [] } },
    },
    facts: { ...about.host, isOwned: true },
    session: {},
    plugins: [],
  };
  const run = { ...reportRun(stack, [about], tallies, () => rules), forms: rules.forms };
  return buildReport([run], { strict, problems });
}

export function checked(about, calls, options) {
  const tallies = new Tallies();
  for (const each of calls) tallies.add(judgeCall(each, about));
  return reportFrom(about, tallies, options);
}

export const pluginOf = (report) => report.runs[0].plugins[0];
export const toolOf = (report) => pluginOf(report).tools[0];

/** A healthy plugin with these tools. */
export function withTools(names, { manifest, ...rest } = {}) {
  const [tool] = subject().plugin.registration.tools;
  const registration = { tools: names.map((name) => ({ ...tool, name })), ...rest.registration };
  return subject({ ...rest, registration, manifest: { declaredTools: names, ...manifest } });
}
