import { type Finding, finding } from "../finding.ts";
import { fixForProgrammingError } from "../../evidence/engine-errors.ts";
import { placeOf, type Subject } from "./subject.ts";

const LOAD_FIXES: [cause: RegExp, fix: string][] = [
  [
    /synchronous|returned a promise/i,
    "make register() synchronous, and move what it awaits into a service or into the tool's execute",
  ],
  [/plugin-sdk/, "import only SDK paths and names that this release exports (see exports in its package.json)"],
  [
    /compiled runtime|compiled output/i,
    "publish built JavaScript, and name it in package.json (openclaw.extensions or openclaw.runtimeExtensions)",
  ],
  [
    /(Cannot find|Could not resolve) (module )?'?([./]|[^']*\.[cm]?[jt]s(on)?')|entry (file )?not found|escapes package/i,
    'build the file, and ship it ("files" in package.json)',
  ],
  [
    /Cannot find (module|package)|dependenc/i,
    'list the package under "dependencies" (development dependencies are not installed), and install it',
  ],
  [/SyntaxError|ParseError/, "correct the syntax, or compile the file for the gateway's Node"],
  [/missing register|register\/activate/i, "export default { id, register(api) { … } } from the entry file"],
];

export function checkFailure({ plugin, host }: Subject): Finding[] {
  const { failure, entry, manifest, id } = plugin;
  if (!failure) return [];
  const { kind, detail, crash } = failure;
  const loadFix =
    LOAD_FIXES.find(([cause]) => cause.test(detail))?.[1] ??
    fixForProgrammingError(crash?.message ?? detail.replace(/^\w*Error: /, "")) ??
    "correct the error above; it occurs before any tool can be offered";
  switch (kind) {
    case "unconfigured":
      return [];
    case "rejected":
      return [
        finding("config-rejected", {
          message: `${host.label} refuses the manifest or the settings of ${id}: ${detail}`,
          fix: `correct ${host.wording.manifest}, or this plugin's pluginConfig, as the message says`,
          location: manifest.location,
        }),
      ];
    case "not-installed":
      return [
        finding("load-failed", {
          message: `${host.label} refuses to install ${id}: ${detail}`,
          fix: loadFix,
          location: entry,
        }),
      ];
    case "not-loaded":
      return [
        finding("load-failed", {
          message: `${host.label} did not load ${id}: ${detail}`,
          fix: loadFix,
          location: (crash && placeOf(crash, plugin)) ?? entry,
        }),
      ];
    case "crashed":
      return [
        finding("host-crashed", {
          message: `${id} takes the gateway down: ${detail}`,
          fix: "never call process.exit or block the event loop, and catch errors in timers and promises; plugins share the gateway's process",
          location: entry,
        }),
      ];
    case "obstructs":
      return [
        finding("not-offered", {
          message: `While ${id} is loaded, a known-good tool of another plugin cannot be called: ${detail}`,
          fix: "check the plugin's hooks and schemas, and give it settings under which other tools may run",
          location: entry,
        }),
      ];
  }
}
