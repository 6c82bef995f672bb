// The one table of rules. Each part is named for the facts that its rules are held against.
import type { Severity } from "../finding.ts";
import { answerRules, offerRules } from "./agent.ts";
import { callRules, disruptionRules, unrunCallRules } from "./call.ts";
import { changeRules } from "./change.ts";
import { experimentRules } from "./experiment.ts";
import { handlerRules, hostErrorRules, runRules } from "./handler.ts";
import { pluginRules } from "./plugin.ts";
import { requestRules } from "./request.ts";
import { coverageRules, handlerCoverageRules, probeRules, proofRules } from "./suite.ts";
import { parameterRules, schemaRules, toolRules } from "./tool.ts";

const table = {
  ...pluginRules,
  ...unrunCallRules,
  ...disruptionRules,
  ...callRules,
  ...answerRules,
  ...offerRules,
  ...toolRules,
  ...experimentRules,
  ...schemaRules,
  ...parameterRules,
  ...runRules,
  ...handlerRules,
  ...hostErrorRules,
  ...probeRules,
  ...coverageRules,
  ...handlerCoverageRules,
  ...proofRules,
  ...changeRules,
  ...requestRules,
};

export type Table = typeof table;
export type Code = keyof Table extends infer Name ? (Name extends `${infer Start}/${string}` ? Start : Name) : never;

/** The worst that a code's rules give. */
export function severityOf(code: string): Severity {
  const rules = Object.entries(table).filter(([name]) => name.split("/")[0] === code);
  return rules.every(([, { severity }]) => severity === "warning") ? "warning" : "error";
}
