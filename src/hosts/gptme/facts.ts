import semver from "semver";
import type { ShownCrash } from "../../evidence/call.ts";
import { formats } from "../../evidence/forms.ts";
import type { HostFacts, HostWording } from "../../evidence/host.ts";
import type { FormsOnOffer } from "../forms.ts";

export const DEFAULT_RELEASE = "0.35.1";
export const CONTROL_TOOL = "dispatch_probe_control";
export const FORMS: FormsOnOffer = { label: "gptme", forms: formats, defaultForms: formats };

const SIGNATURE = "execute(code, args, kwargs)";
const FIXES: [words: RegExp, fix: string][] = [
  [
    /missing 1 required positional argument: '(confirm\w*|_\w*)'/,
    `gptme 0.32 and later call ${SIGNATURE}, so remove the fourth parameter, or give it the default None to serve 0.31 too`,
  ],
  [
    /takes 3 positional arguments but 4 were given|takes 4 positional arguments but 5 were given/,
    "gptme 0.31 passes a fourth argument, so add the parameter confirm=None, or require gptme 0.32",
  ],
  [/No module named 'gptme|from 'gptme|module 'gptme/, "import only what this release of gptme has"],
  [
    /No module named/,
    "list the package under dependencies in pyproject.toml or in requirements.txt, or correct the import",
  ],
  [/init\(\) of .* returned/, "return the ToolSpec from init()"],
  [/is not defined|cannot access local variable|referenced before assignment/, "import or define that name"],
  [
    /cannot import name|^module .* has no attribute/,
    "check the name's spelling, and that the installed version has it",
  ],
  [/^SyntaxError|^IndentationError/, "correct the syntax"],
  [/'NoneType'|index out of range/, "check that the value is there before using it"],
];

const wording: HostWording = {
  process: "gptme",
  keepAlive: {
    tool: "yield a Message or raise an Exception in place of sys.exit; tools share gptme's process",
    plugin:
      "never call sys.exit or wait for ever while gptme loads the plugin or runs its hooks; plugins share gptme's process",
  },
  fixFor,
  manifest: "its ToolSpec",
  declareTools: () => "define it as a ToolSpec at the top level of a module in tools/",
  undeclareTool: () => "define it as a ToolSpec at the top level of a module in tools/",
  toolShape: "ToolSpec(name, desc, execute, block_types, parameters)",
  executeSignature: SIGNATURE,
  resultShape: 'one Message("system", text), or yield such messages, on every path of a handler that is not async',
  grantTool: () => "check that the ToolSpec is available, and that its name and first block type are its own",
};

export function hostFacts(version: string): HostFacts {
  return {
    name: "gptme",
    version,
    label: `gptme ${version}`,
    dropsUndeclaredTools: true,
    completesSchemas: false,
    schemaForms: ["tool"],
    isToolComplaint: () => false,
    wording,
  };
}

export function isBefore(version: string, other: string): boolean {
  return semver.lt(semver.coerce(version) ?? other, other);
}

function fixFor(message: string, _during: "load" | "call", crash: ShownCrash | undefined): string | undefined {
  const [input] = crash?.path ?? [];
  if (/to unpack|index out of range/.test(message) && crash?.names.includes("args"))
    return 'xml passes all words as one argument, so take them from " ".join(args).split(), and check their number';
  if (input === "kwargs") return "kwargs is None in markdown and xml, so take the input from code and args there";
  if (input) return `${input} is None in a native call, so declare parameters and take the input from kwargs there`;
  // The call that the host itself makes has no line in the plugin.
  if (crash?.names.length === 0 && /missing \d+ required positional/.test(message)) return FIXES[0]?.[1];
  return FIXES.find(([words]) => words.test(message))?.[1];
}
