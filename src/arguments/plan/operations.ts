import { isDeepStrictEqual } from "node:util";
import { parametersOf } from "../../evidence/parameters.ts";
import type { RegisteredTool } from "../../evidence/plugin.ts";
import { isAction } from "../../evidence/selectors.ts";
import { isObject, type JsonObject, without } from "../../system/values.ts";
import { validatorOf, makeArguments, makeVariants } from "../solver/make.ts";
import { maySelect } from "../solver/variants.ts";
import { withDistinctValues } from "./distinct.ts";
import { type Handle, handleOf } from "./handles.ts";
import { type Circumstances, prepareSchema } from "./prepare-schema.ts";
import type { ScratchPath } from "./scratch-files.ts";
import { describedEffect, type Effect, effectOf, isDestructive, nounsOf } from "./wording.ts";

/** A tool, or one action of a tool. */
export interface Operation {
  tool: string;
  effect: Effect;
  /** Its tool says that it changes nothing. */
  isReadOnly?: boolean;
  /** What its tool's and its action's names speak of. */
  nouns: string[];
  /** The parameters whose values choose it. */
  selectors: string[];
  /** All parameters. */
  args: JsonObject;
  /** The required ones, and those that choose the action. */
  fewest: JsonObject;
  wants: Want[];
  paths: ScratchPath[];
  accepts: (args: JsonObject) => boolean;
}

/** A parameter that asks for a handle. */
export interface Want extends Handle {
  parameter: string;
  /** Its name within the parameter, if that is an object. */
  field?: string;
  isRequired: boolean;
}

export interface ToolOperations {
  /** The most harmless-sounding. */
  first: Operation;
  further: Operation[];
  /** The first one's required parameters alone, which may leave the action to the tool. */
  required: JsonObject;
  /** Changes to the arguments that choose no other action. */
  options: JsonObject[];
}

const BY_HARM: Effect[] = ["read", "other", "create", "change", "end", "destroy"];

export function operationsOf(
  tool: RegisteredTool,
  circumstances: Circumstances,
): ToolOperations | { impossible: string } {
  const { schema, paths } = prepareSchema(tool, circumstances);
  const prepared = makeArguments(schema);
  const made = "args" in prepared ? prepared : makeArguments(tool.schema);
  if (!("args" in made)) return made;
  const { args: base } = made;
  const { actions, options } = makeVariants("args" in prepared ? schema : tool.schema, base);
  const { declared, required } = parametersOf(tool.schema);
  const accepts = validatorOf(tool.schema);
  const varies = (name: string): boolean => actions.some((args) => args[name] !== base[name]);
  // A plain number, as in `document_type_id`, chooses no action.
  const isPlain = (name: string): boolean =>
    isInvented(base[name]) || (typeof base[name] === "number" && !varies(name));
  const selectors = [...declared.keys()].filter((name) => maySelect(name) && !isPlain(name));

  /** In a union, `required` has the names of all branches, and may still lack one that another rule demands. */
  function only(args: JsonObject, kept: string[]): JsonObject {
    const optional = Object.keys(args).filter((name) => !required.includes(name) && !kept.includes(name));
    if (accepts(without(args, optional))) return without(args, optional);
    return optional.reduce((rest, name) => (accepts(without(rest, [name])) ? without(rest, [name]) : rest), args);
  }

  function operation(solved: JsonObject): Operation {
    const isFixed = (name: string, value: unknown): boolean =>
      selectors.includes(name) || paths.some(({ path }) => String(value).endsWith(path));
    const args = withDistinctValues(solved, declared, { accepts, isFixed });
    const chosen = selectors.filter((name) => !isDeepStrictEqual(args[name], base[name]) || isAction(name));
    const action = selectors.flatMap((name) => (typeof args[name] === "string" ? args[name] : []));
    // A harmless name of the tool's says nothing for an action that may be anything.
    const isActionAlone = selectors.some((name) => isAction(name) && varies(name)) && effectOf(tool.name) === "read";
    const named = effectOf(...action, isActionAlone ? "" : tool.name);
    return {
      tool: tool.name,
      isReadOnly: tool.isReadOnly,
      effect: tool.isReadOnly
        ? "read"
        : named === "other" && !selectors.some(isAction)
          ? describedEffect(tool.description)
          : named,
      nouns: nounsOf([tool.name, ...chosen.filter(varies).map((name) => String(args[name]))].join(" ")),
      selectors: selectors.filter((name) => isAction(name) || varies(name)),
      args,
      fewest: only(args, chosen),
      wants: wantsOf(args, declared, required),
      paths,
      accepts,
    };
  }

  const all = [base, ...actions].map(operation);
  const first = all.reduce((best, each) => (BY_HARM.indexOf(each.effect) < BY_HARM.indexOf(best.effect) ? each : best));
  const mayDefaultToHarm =
    all.some(({ effect }) => isDestructive(effect)) || (!circumstances.isSealed && all.length > 1);
  return {
    first,
    further: all.filter((each) => each !== first),
    required: mayDefaultToHarm ? first.fewest : only(first.args, []),
    options: options.map((args) =>
      Object.fromEntries(Object.entries(args).filter(([name, value]) => !isDeepStrictEqual(value, base[name]))),
    ),
  };
}

function isInvented(value: unknown): boolean {
  return typeof value === "string" && value.startsWith("probe-");
}

function wantsOf(args: JsonObject, declared: Map<string, unknown>, required: string[]): Want[] {
  return Object.entries(args).flatMap(([parameter, value]): Want[] => {
    const isRequired = required.includes(parameter);
    if (isObject(value)) {
      return Object.keys(value).flatMap((field) => {
        const handle = handleOf(field);
        return handle?.kind === "id" ? { ...handle, parameter, field, isRequired } : [];
      });
    }
    const schema = declared.get(parameter);
    const handle = handleOf(
      parameter,
      isObject(schema) && typeof schema.description === "string" ? schema.description : "",
    );
    return handle && typeof value !== "boolean" ? [{ ...handle, parameter, isRequired }] : [];
  });
}
