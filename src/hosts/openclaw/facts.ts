import type { HostFacts, HostWording } from "../../evidence/host.ts";
import { count, quoted } from "../../system/values.ts";
import { fixFor } from "./fixes.ts";
import { isToolComplaint } from "./log.ts";
import { MANIFEST } from "./plugins/manifest.ts";
import { traitsOf } from "./traits.ts";

const MAX_TOOL_LIST_LENGTH = 220;

const wording: HostWording = {
  process: "the gateway",
  keepAlive: {
    tool: "throw an Error in place of process.exit, and catch errors in timers and promises; tools share the gateway's process",
    plugin:
      "never call process.exit or block the event loop, and catch errors in timers and promises; plugins share the gateway's process",
  },
  fixFor,
  manifest: MANIFEST,
  declareTools,
  undeclareTool: (name) =>
    `register it with api.registerTool, or remove ${quoted([name])} from contracts.tools in ${MANIFEST}`,
  toolShape: '{ name, description, parameters: { type: "object", properties: { … } }, execute }',
  executeSignature: "execute(callId, params), with the parameters second",
  resultShape: '{ content: [{ type: "text", text }], details }',
  flagFailure: 'throw an Error, or return details: { status: "error", error }',
  grantTool: (name) =>
    `register ${quoted([name])} whatever api.registrationMode is, and check that no tools.deny, tools.allow or tools.profile hides it`,
};

export function hostFacts(version: string): HostFacts {
  const { dropsUndeclaredTools, completesSchemas } = traitsOf(version);
  return {
    name: "openclaw",
    version,
    label: `OpenClaw ${version}`,
    dropsUndeclaredTools,
    completesSchemas,
    isToolComplaint,
    wording,
  };
}

function declareTools(missing: string[], declared: string[] | undefined): string {
  const names = quoted(missing);
  if (names.length > MAX_TOOL_LIST_LENGTH)
    return `run  npx dispatch-probe drift --fix  in the plugin's folder, which adds the ${count(missing.length, "missing name")} to contracts.tools in ${MANIFEST}`;
  return declared
    ? `add  ${names}  to contracts.tools in ${MANIFEST}`
    : `add  "contracts": { "tools": [${names}] }  to ${MANIFEST}`;
}
