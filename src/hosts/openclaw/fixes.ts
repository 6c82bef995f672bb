import { fixForProgrammingError } from "../../evidence/engine-errors.ts";
import type { HostWording } from "../../evidence/host.ts";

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

export const fixFor: HostWording["fixFor"] = (message, during, crash) =>
  during === "call"
    ? fixForProgrammingError(message)
    : (LOAD_FIXES.find(([cause]) => cause.test(message))?.[1] ??
      fixForProgrammingError(crash?.message ?? message.replace(/^\w*Error: /, "")));
