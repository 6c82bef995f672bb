import type { Code } from "../rules/table/index.ts";

/** Each code has a section of the same name in docs/findings.md. */
export const summaries: Record<Code, string> = {
  "load-failed": "The host cannot install or load the plugin",
  "config-rejected": "The host refuses the manifest or the plugin's settings",
  "undeclared-tool": "A tool is registered, but the manifest does not list it",
  "unregistered-tool": "A tool is declared or defined, but never registered",
  "malformed-tool": "A tool has no name, no parameters or no execute",
  "name-conflict": "Another owner answers to the tool's name",
  "bad-schema": "A major provider rejects the tool's name or schema",
  "not-offered": "A tool is registered, but the model is not offered it",
  "arguments-ignored": "A tool loses its arguments",
  "tool-crashed": "A tool failed with a programming error",
  "bad-result": "A tool's result is missing, or does not reach the model",
  "tool-hung": "A tool never settles",
  "host-crashed": "The plugin takes its host down",
  "dispatched-twice": "One call ran the tool twice",
  "handler-dropped": "The host refuses a hook, command, service, route, method or skill, or will never run it",
  "handler-failed": "A hook, command, service, route or method crashes, hangs or loses its answer",
  "service-not-shared": "A tool or hook needs a service, and runs in a copy of the plugin whose service never starts",
  "probe-failed": "The call came back, but the probe's own assertion failed",
  "never-dispatched": "No call to the tool or handler was dispatched in this run",
  "parameter-unread": "The executor never reads a declared parameter",
  "parameter-undeclared": "The executor reads a parameter that is not declared",
  "grant-needed": "A hook runs only where the installation grants access to conversations",
  "nothing-proven": "No call to the plugin got far enough to prove anything",
  "failure-audited-as-success": "A tool fails in a way that the host records as success",
};
