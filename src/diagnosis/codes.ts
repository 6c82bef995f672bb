export type Severity = "error" | "warning";

/** Every kind of finding. Each has a section of the same name in docs/findings.md. */
export const codes = {
  "load-failed": { severity: "error", summary: "The host cannot install or load the plugin" },
  "config-rejected": { severity: "error", summary: "The host refuses the manifest or the plugin's settings" },
  "undeclared-tool": { severity: "error", summary: "A tool is registered, but the manifest does not list it" },
  "unregistered-tool": { severity: "error", summary: "A tool is declared or defined, but never registered" },
  "malformed-tool": { severity: "error", summary: "A tool has no name, no parameters or no execute" },
  "name-conflict": { severity: "error", summary: "Another owner answers to the tool's name" },
  "bad-schema": { severity: "error", summary: "A major provider rejects the tool's name or schema" },
  "not-offered": { severity: "error", summary: "A tool is registered, but the model is not offered it" },
  "arguments-ignored": { severity: "error", summary: "A tool loses its arguments" },
  "tool-crashed": { severity: "error", summary: "A tool failed with a programming error" },
  "bad-result": { severity: "error", summary: "A tool's result is missing, or does not reach the model" },
  "tool-hung": { severity: "error", summary: "A tool never settles" },
  "host-crashed": { severity: "error", summary: "The plugin takes its host down" },
  "dispatched-twice": { severity: "error", summary: "One call ran the tool twice" },
  "handler-dropped": {
    severity: "error",
    summary: "The host refuses a hook, command, service, route, method or skill, or will never run it",
  },
  "handler-failed": {
    severity: "error",
    summary: "A hook, command, service, route or method crashes, hangs or loses its answer",
  },
  "service-not-shared": {
    severity: "error",
    summary: "A tool or hook needs a service, and runs in a copy of the plugin whose service never starts",
  },
  "probe-failed": { severity: "error", summary: "The call came back, but the probe's own assertion failed" },
  "never-dispatched": { severity: "error", summary: "No call to the tool or handler was dispatched in this run" },
  "parameter-unread": { severity: "warning", summary: "The executor never reads a declared parameter" },
  "parameter-undeclared": { severity: "warning", summary: "The executor reads a parameter that is not declared" },
  "grant-needed": {
    severity: "warning",
    summary: "A hook runs only where the installation grants access to conversations",
  },
  "nothing-proven": { severity: "warning", summary: "No call to the plugin got far enough to prove anything" },
  "failure-audited-as-success": {
    severity: "warning",
    summary: "A tool fails in a way that the host records as success",
  },
} as const satisfies Record<string, { severity: Severity; summary: string }>;

export type Code = keyof typeof codes;
