import type { ShownCrash } from "../../evidence/call.ts";
import type { Dropping, LostAnswer, Omitting, Misrouting, SpecPlace } from "../../evidence/cause.ts";
import { quoted } from "../../system/values.ts";
import type { Explanation, HostWording, Phrases } from "./phrases.ts";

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

export const gptme: HostWording = {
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

const PLACES: Record<SpecPlace, string> = {
  "no-package": "the plugin has no __init__.py, so gptme does not take it for a package",
  "only-init": "gptme skips a tools folder that holds only __init__.py",
  "private-module": "gptme skips a module whose name starts with _",
  "not-at-top": "it is not at the top level of a module in tools/",
  "never-imported": "gptme never imports that file",
};
const READ_KWARGS = "read kwargs when code and args are None, as they are in a native call";

export const gptmeAbsences = {
  "import-failed": ({ module = "it", error }, host) => [
    `${host} could not load ${module}, so no agent gets what is in it: ${error}`,
    fixFor(error, "load", undefined) ?? "correct the error above",
  ],
  "given-up": givenUp,
  "given-up-here": givenUp,
  "spec-not-found": notFound,
  "spec-in-source": notFound,
  "only-by-parent": [
    "gptme finds its tools only if the folder around it is in [plugins] paths. With its own folder there, gptme loads none, and says nothing.",
    "define or import each ToolSpec in a module such as tools/my_tool.py in its package",
  ],
  "name-taken": ({ tool, by, of, blockType }) => {
    const rival = `${quoted([by])} of ${of ? `the plugin ${of}` : "gptme itself"}`;
    const what = blockType
      ? `${quoted([tool])} has the block type ${quoted([blockType])}, and so has ${rival}. A call meant for one runs the other.`
      : `${rival} has the same name, and gptme runs that tool in this one's place.`;
    return [what, "give the tool a name and block types of its own"];
  },
  "no-execute": ({ tool }) => [
    `${quoted([tool])} has block types or parameters, but no execute and no functions, so gptme ignores each call to it.`,
    "give its ToolSpec an execute",
  ],
  "no-such-event": ({ event, known }) => {
    const words = (name: string): string => name.split(/[._]/).toSorted().join();
    const meant = known.find((name) => words(name) === words(event));
    const fix = meant ? `name the event ${quoted([meant])}` : `use one of its events: ${known.join(", ")}`;
    return ["This release has no such event", fix];
  },
  replaced: ({ by }) => [`The plugin ${by} registers one of the same name in its place`, "give it a name of its own"],
  "not-a-message": ({ got }) => [`It gave ${got}`, 'yield Message("system", text), from a function that is not async'],
} satisfies Partial<Phrases<Omitting | Dropping | LostAnswer, Explanation>>;

export const misroutings: Phrases<Misrouting, Explanation> = {
  "loaded-after-ipython": ({ tool }) => [
    `${quoted([tool])} is described to the model, but ipython does not know it: gptme loads its ToolSpec after ipython.`,
    "leave load_priority below 10",
  ],
  "no-block-type": ({ tool }) => [
    `${quoted([tool])} has no block types, so gptme ignores a markdown call to it, and says nothing.`,
    `add  block_types=[${quoted([tool])}]  to its ToolSpec`,
  ],
  "odd-block-type": ({ tool, blockType }) => [
    `gptme offers ${quoted([tool])}, and then drops a call to ${quoted([blockType])} with no result, over how that name is spelled.`,
    "use only small letters, digits and _ in the tool's name and block types",
  ],
  "no-parameters": [
    "It declares no parameters, so a model sends it none.",
    `declare its input as parameters=[Parameter(…)], and ${READ_KWARGS}`,
  ],
  "input-in-kwargs": ["There it comes in kwargs.", READ_KWARGS],
  "input-in-text": [
    "There it comes in code and args.",
    "read code and args when kwargs is None, as it is in markdown and xml",
  ],
  "words-joined": [
    "There all words come as one argument.",
    'xml passes all words as one argument, so take them from " ".join(args).split()',
  ],
};

function givenUp({ entryPoint, error }: { entryPoint?: string; error: string }, host: string): Explanation {
  const what = entryPoint
    ? `cannot load the entry point ${quoted([entryPoint])} in pyproject.toml, so installing the package adds nothing by it`
    : "goes on without what the plugin had yet to register";
  const fix = entryPoint && /has no attribute/.test(error) ? "have it name a GptmePlugin that exists" : undefined;
  return [`${host} ${what}: ${error}`, fix ?? fixFor(error, "load", undefined) ?? "correct the error above"];
}

function notFound({ tool, file, where }: Extract<Omitting, { where: SpecPlace }>): Explanation {
  const move = `define or import it at the top level of a module such as tools/${tool.replaceAll(/\W/g, "_")}.py`;
  const what = `${file} defines ${quoted([tool])}, but ${PLACES[where]}, so no agent gets it.`;
  return [what, where === "no-package" ? "add an __init__.py beside tools/" : move];
}

function fixFor(message: string, _during: "load" | "call", crash: ShownCrash | undefined): string | undefined {
  const [input] = crash?.path ?? [];
  if (/to unpack|index out of range/.test(message) && crash?.usesArgs)
    return 'xml passes all words as one argument, so take them from " ".join(args).split(), and check their number';
  if (input === "kwargs") return "kwargs is None in markdown and xml, so take the input from code and args there";
  if (input) return `${input} is None in a native call, so declare parameters and take the input from kwargs there`;
  // The call that the host itself makes has no line in the plugin.
  const otherwise = `take the arguments that this release passes: ${SIGNATURE} for a tool, or those of a hook's protocol in gptme.hooks`;
  const isOfHost = crash && crash.usesArgs === undefined && /argument/.test(message);
  return FIXES.find(([words]) => words.test(message))?.[1] ?? (isOfHost ? otherwise : undefined);
}
