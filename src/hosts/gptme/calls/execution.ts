import type { CallEvidence, Crash, Execution, Handover } from "../../../evidence/call.ts";
import type { Form } from "../../../evidence/forms.ts";
import { argumentsIn } from "../../../evidence/proof.ts";
import { type JsonObject, unique } from "../../../system/values.ts";
import type { LoadedTool, Settled } from "../../../tap/python/events.ts";
import { layoutOf } from "./layout.ts";
import { place } from "./spelling.ts";

interface MadeCall {
  tool: LoadedTool | undefined;
  args: JsonObject;
  form: Form;
  invented: boolean;
}

/** What the tap saw of a run, in terms of the call's own arguments. */
export function executionOf(plugin: string, settled: Settled | undefined, call: MadeCall): Execution {
  return {
    plugin,
    misplacedReads: [],
    crashes:
      settled?.crashes.map((crash) =>
        mayBeFromGuess(crash, call) ? { ...crash, kind: "unparsable" as const } : crash,
      ) ?? [],
    caught: settled?.caught,
    outcome: settled?.outcome,
    otherAnswers: settled?.hasOtherAnswers ? ("on-failure" as const) : undefined,
    ...readsOf(settled, call),
  };
}

type Handing = Exclude<Handover["cause"], { tool: string }>["kind"];
type Reads = Pick<Execution, "reads" | "readEverything" | "handover">;

function readsOf(settled: Settled | undefined, { tool, args, form }: MadeCall): Reads {
  if (!settled || !tool || "function" in tool) return { reads: [], readEverything: true };
  const { handler } = tool;
  const { keysRead, readAllKeys, usedInputs, files } = settled;
  const { header, body, words } = place(handler, args);
  const handing = (kind: Handing, carried = unique([...header, ...body])): Handover => ({
    carried,
    cause: { kind },
    stored: storedIn(files, args),
  });
  if (form === "tool" && handler.parameters.length > 0)
    return { reads: keysRead, readEverything: readAllKeys, handover: handing("input-in-kwargs", Object.keys(args)) };
  if (form === "tool") return { reads: [], readEverything: false, handover: handing("no-parameters") };
  const isJoined = form === "xml" && words.includes(" ") && usedInputs.includes("args");
  return {
    reads: [...(usedInputs.includes("args") ? header : []), ...(usedInputs.includes("code") ? body : [])],
    readEverything: handler.readsCurrentToolUse,
    handover: handing(isJoined ? "words-joined" : "input-in-text"),
  };
}

/** The formats share a workspace, so a file may hold a value from the same call in another. */
function storedIn(files: Settled["files"], args: JsonObject): Handover["stored"] {
  const changed = files.filter(({ before, after }) => before !== after);
  const isAdded = (value: string): boolean =>
    changed.some(({ before, after }) => after.split(value).length > before.split(value).length);
  const held = argumentsIn(changed.map(({ after }) => after).join("\n"), args);
  return changed.length > 0 ? held.filter((name) => isAdded(String(args[name]))) : undefined;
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
  const { name } = tool;
  if ("function" in tool)
    return answer.includes("NameError") ? { kind: "loaded-after-ipython", tool: name } : undefined;
  if (form === "markdown" && tool.handler.blockTypes.length === 0) return { kind: "no-block-type", tool: name };
  const [blockType = name] = tool.handler.blockTypes;
  return /^[a-z0-9_]+$/.test(blockType) ? undefined : { kind: "odd-block-type", tool: name, blockType };
}
