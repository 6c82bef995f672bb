import type { Obstacle } from "../../evidence/cause.ts";
import { fixForProgrammingError } from "../../evidence/engine-errors.ts";
import { count, quoted } from "../../system/values.ts";
import type { HostWording, Phrases } from "./phrases.ts";

const MANIFEST = "openclaw.plugin.json";
const MAX_TOOL_LIST_LENGTH = 220;

const LOAD_FIXES: [cause: RegExp, fix: string][] = [
  [/Unexpected token '\uFEFF'/, "save package.json, and any JSON file that is imported, without a byte-order mark"],
  [/Plugin dependency \S+ is missing from/, "run npm install in the plugin's folder"],
  [/input is not a regular file/, "move that pipe or socket out of the plugin's folder, all of which the host copies"],
  [/source link leaves its package/, "put the real file in the place of the link"],
  [/ENOENT: .*, stat '/, "create that file; if it is a link that leads nowhere, repair or remove the link"],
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

export const openclaw: HostWording = {
  process: "the gateway",
  keepAlive: {
    tool: "throw an Error in place of process.exit, and catch errors in timers and promises; tools share the gateway's process",
    plugin:
      "never call process.exit or block the event loop, and catch errors in timers and promises; plugins share the gateway's process",
  },
  fixFor: (message, during, crash) =>
    during === "call"
      ? fixForProgrammingError(message)
      : (LOAD_FIXES.find(([cause]) => cause.test(message))?.[1] ??
        fixForProgrammingError(crash?.message ?? message.replace(/^\w*Error: /, ""))),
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

export const app: HostWording = {
  ...openclaw,
  grantTool: (name) =>
    `follow ${quoted([name])} from the app's grant, through the agent's tools.allow and the plugin's settings in the config that the app writes, to contracts.tools in the installed ${MANIFEST}`,
};

export const pluginObstacles = {
  "not-listed": ({ item, list }) => `add ${quoted([item])} to ${list}`,
  "other-value": ({ setting, wanted }) => `set ${setting} to ${JSON.stringify(wanted)}`,
  "rules-combined": "name it in each allow list that applies",
  "config-refused": "correct these keys before you run this release; its  openclaw doctor --fix  migrates old ones",
  "package-not-json": "correct package.json; it takes no comment or trailing comma",
  "package-has-mark": "save package.json as UTF-8 without a byte-order mark",
  "package-entries": 'correct package.json, as in  "openclaw": { "extensions": ["./index.js"] }',
  "taken-for-bundle": ({ file }) => `add  "openclaw": { "extensions": ["./${file}"] }  to package.json`,
  "symbolic-link": "put the real file or folder in the place of the link",
  "hard-link": ({ file }) => `replace ${file} with a copy of itself`,
  "world-writable": ({ file }) => `run  chmod o-w ${file}  in the plugin's folder`,
} satisfies Partial<Phrases<Obstacle, string>>;

function declareTools(missing: string[], declared: string[] | undefined): string {
  const names = quoted(missing);
  if (names.length > MAX_TOOL_LIST_LENGTH)
    return `run  npx dispatch-probe drift --fix  in the plugin's folder, which adds the ${count(missing.length, "missing name")} to contracts.tools in ${MANIFEST}`;
  return declared
    ? `add  ${names}  to contracts.tools in ${MANIFEST}`
    : `add  "contracts": { "tools": [${names}] }  to ${MANIFEST}`;
}
