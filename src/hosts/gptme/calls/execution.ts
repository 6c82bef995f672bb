import type { CallEvidence, Crash, Execution } from "../../../evidence/call.ts";
import type { Form } from "../../../evidence/forms.ts";
import { argumentsIn } from "../../../evidence/proof.ts";
import { type JsonObject, quoted } from "../../../system/values.ts";
import type { Handler, LoadedTool, Settled } from "../../../tap/python/events.ts";
import { highestIndexIn, layoutOf } from "./layout.ts";
import { place } from "./spelling.ts";

const SPLITS_ARGS = /(split|join)\([^)\n]*\bargs\b(?!\[[1-9])|\bargs\[0\]\.split/;

interface MadeCall {
  tool: LoadedTool | undefined;
  args: JsonObject;
  form: Form;
  invented: boolean;
}

/** What the tap saw of a run, in terms of the call's own arguments. */
export function executionOf(plugin: string, settled: Settled | undefined, call: MadeCall): Execution {
  const { tool, args, form } = call;
  const common = {
    plugin,
    misplacedReads: [],
    crashes:
      settled?.crashes.map((crash) =>
        mayBeFromGuess(crash, call) ? { ...crash, kind: "unparsable" as const } : crash,
      ) ?? [],
    caught: settled?.caught,
    outcome: settled?.outcome,
    otherAnswers: settled?.hasOtherAnswers ? ("on-failure" as const) : undefined,
  };
  if (!settled || !tool || "function" in tool) return { ...common, reads: [], readEverything: true };
  return {
    ...common,
    ...(form === "tool" ? nativeReads(tool.handler, settled, args) : textReads(tool.handler, settled, call)),
  };
}

type Reads = Pick<Execution, "reads" | "readEverything" | "handover">;

function nativeReads(handler: Handler, { keysRead, readAllKeys }: Settled, args: JsonObject): Reads {
  const { parameters, mayUse } = handler;
  const hasParameters = parameters.length > 0;
  const { header, body } = place(handler, args);
  const takesText = mayUse.includes("code") || mayUse.includes("args");
  const read = "read kwargs when code and args are None, as they are in a native call";
  return {
    reads: hasParameters ? keysRead : [],
    readEverything: hasParameters && readAllKeys,
    handover: {
      carried: hasParameters ? Object.keys(args) : [...header, ...body],
      isDocumented: hasParameters || layoutOf(handler).isFromExample,
      looksElsewhere: takesText && (!mayUse.includes("kwargs") || !hasParameters),
      fix: hasParameters
        ? read
        : `declare its input as parameters=[Parameter(…)], without which a model sends none, and ${read}`,
    },
  };
}

function textReads(handler: Handler, { usedInputs }: Settled, { args, form }: MadeCall): Reads {
  const { parameters, mayUse, source, readsCurrentToolUse } = handler;
  const { header, body, words } = place(handler, args);
  const isJoined = form === "xml" && words.includes(" ") && highestIndexIn(handler) > 0 && !SPLITS_ARGS.test(source);
  const reads = [
    ...(usedInputs.includes("args") ? header.slice(0, isJoined ? 1 : undefined) : []),
    ...(usedInputs.includes("code") ? body : []),
  ];
  return {
    reads,
    readEverything: readsCurrentToolUse,
    handover: {
      carried: [...new Set([...header, ...body])],
      isDocumented: parameters.length > 0 || layoutOf(handler).isFromExample,
      looksElsewhere: mayUse.length === 1 && mayUse.includes("kwargs"),
      fix: isJoined
        ? 'xml passes all words as one argument, so take them from " ".join(args).split()'
        : "read code and args when kwargs is None, as it is in markdown and xml",
    },
  };
}

/** Where the kit had to guess an input's shape, or invented a key, an error over that value may be the kit's own doing. */
function mayBeFromGuess({ kind, name, message, path }: Crash, { tool, args, form, invented }: MadeCall): boolean {
  if (kind !== "wrong-value" || path.length > 0 || !tool || !invented) return false;
  if (name === "KeyError" && argumentsIn(message, args).length > 0) return true;
  if ("function" in tool) return tool.function.parameters.some((each) => each.isLoose && each.name in args);
  if (!/^(Key|Index|Value)Error$/.test(name)) return false;
  if (form === "tool")
    return !/^'\w+'$/.test(message) || Object.values(args).some((value) => typeof value === "object");
  const { words } = place(tool.handler, args);
  return !layoutOf(tool.handler).isFromExample && !(form === "xml" && words.includes(" "));
}

/** Why gptme passed a call to no tool, where the tool's own definition explains that. */
export function whyDropped({ tool, form }: MadeCall, answer: string): CallEvidence["dropped"] {
  if (!tool) return undefined;
  const name = quoted([tool.name]);
  if ("function" in tool) {
    const cause = `${name} is described to the model, but ipython does not know it: gptme loads its ToolSpec after ipython.`;
    return answer.includes("NameError") ? { over: "shape", cause, fix: "leave load_priority below 10" } : undefined;
  }
  const [type = tool.name] = tool.handler.blockTypes;
  if (form === "markdown" && tool.handler.blockTypes.length === 0) {
    const cause = `${name} has no block types, so gptme ignores a markdown call to it, and says nothing.`;
    return { over: "shape", cause, fix: `add  block_types=[${name}]  to its ToolSpec` };
  }
  if (/^[a-z0-9_]+$/.test(type)) return undefined;
  const cause = `gptme offers ${name}, and then drops a call to ${quoted([type])} with no result, over how that name is spelled.`;
  return { over: "name", cause, fix: "use only small letters, digits and _ in the tool's name and block types" };
}
