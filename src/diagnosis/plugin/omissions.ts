import type { Omission } from "../../evidence/plugin.ts";
import type { Code } from "../codes.ts";
import { type Finding, finding } from "../finding.ts";
import type { Subject } from "./subject.ts";

const CODES: Record<Exclude<Omission["kind"], "unavailable">, Code> = {
  "import-failed": "load-failed",
  "never-found": "unregistered-tool",
  "name-taken": "name-conflict",
  "no-handler": "malformed-tool",
  dropped: "not-offered",
  conditional: "unregistered-tool",
};

export function checkOmissions({ plugin }: Subject): Finding[] {
  return (plugin.failure ? [] : (plugin.omissions ?? [])).flatMap(({ kind, tool, cause: message, fix, location }) =>
    kind === "unavailable"
      ? []
      : finding(CODES[kind], { severity: kind === "conditional" ? "warning" : "error", tool, message, fix, location }),
  );
}
