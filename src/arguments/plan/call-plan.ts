import { isError } from "../../rules/finding.ts";
import { checkRegistration } from "../../diagnosis/find.ts";
import { parametersOf } from "../../evidence/parameters.ts";
import { argumentsIn } from "../../evidence/proof.ts";
import { absenceOf } from "../../rules/absence.ts";
import { registeredTool, type Subject, toolNames } from "../../evidence/subject.ts";
import { settingsOfTool } from "../../settings/schema.ts";
import type { RegisteredTool } from "../../evidence/plugin.ts";
import type { Settings } from "../../settings/load.ts";
import { fingerprint, type JsonObject, mapValues, shorten, unique, without } from "../../system/values.ts";
import { type OperationCall, CallHistory, type Outcome, type Rounds } from "./call-history.ts";
import { chainDestructive, chainHandles } from "./chain.ts";
import { runExperiments } from "./experiments.ts";
import { type Operation, operationsOf, type ToolOperations } from "./operations.ts";
import type { CallPlan, PlanContext } from "./planned-call.ts";
import type { Circumstances } from "./prepare-schema.ts";
import { effectOf, isDestructive } from "./wording.ts";

interface PlannedTool extends ToolOperations {
  registered: RegisteredTool;
  /** Its arguments are from the settings, which may have chosen them because others do harm. */
  isFixed: boolean;
}

const MAX_ONE_BY_ONE = 20;
const MAX_LEFT_OUT = 3;
/** Parameters that say how or why a thing is destroyed, and not which. */
const NO_FILTER = /^(?:reason|comment|note|message|force|timeout\w*)$/i;

/**
 * The calls that a model would make to one plugin: each tool, its other actions, then with the ids that those gave, and
 * last what destroys. For a tool with no arguments to be had, the reason goes into `uncallable`.
 */
export function* planCalls(
  subject: Subject,
  settings: Settings,
  context: PlanContext,
  uncallable: Map<string, string>,
): CallPlan {
  const circumstances = {
    ...context,
    timeoutSeconds: settings.timeoutSeconds,
    needsFullPaths: subject.plugin.server !== undefined,
  };
  const plan = (registered: RegisteredTool): PlannedTool[] => {
    const planned = planTool(
      registered,
      settingsOfTool(settings.tools, subject.plugin, registered.name).args,
      circumstances,
    );
    if ("first" in planned) return [planned];
    const { name } = registered;
    const why = registered.needsOwnArguments ?? `No arguments could be made up. ${planned.impossible}`;
    uncallable.set(name, `${why} Give some in tools.${subject.plugin.server ? "<name>" : name}.args.`);
    return [];
  };
  const tools = callableTools(subject, settings)
    .filter(({ name }) => context.isChosen?.(name) ?? true)
    // The order in which a plugin registers its tools must not change what they are asked.
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap(plan);
  const all = tools.flatMap(({ first, further }) => [first, ...further]);
  const history = new CallHistory(subject.plugin.id, all, context);
  const destroys = ({ effect }: Operation): boolean => isDestructive(effect);
  const gentleTools = tools.filter(({ first }) => !destroys(first));
  const free = tools.filter(({ isFixed }) => !isFixed).flatMap(({ first, further }) => [first, ...further]);
  const further = tools.flatMap((tool) => tool.further);
  const gentle = free.filter((operation) => !destroys(operation));

  yield* history.call(gentleTools.flatMap(firstAttempts));
  yield* callActions(
    history,
    further.filter((operation) => !destroys(operation)),
  );
  yield* history.call(gentle.flatMap((operation) => inCurrentFolder(history, operation)));
  yield* chainHandles(history, gentle);
  yield* history.call(gentle.flatMap((operation) => withoutRefused(history, operation)));
  yield* history.call(gentle.flatMap((operation) => oneByOne(history, operation)));
  yield* history.call(gentleTools.flatMap((tool) => optionAttempts(history, tool)));
  yield* runExperiments(
    history,
    all.filter((operation) => !destroys(operation)),
  );

  // What takes no handle may destroy everything, so it comes after what does.
  const destructiveTools = tools.filter(({ first }) => destroys(first));
  for (const takesHandle of [true, false]) {
    const isDue = (operation: Operation): boolean => destroys(operation) && operation.wants.length > 0 === takesHandle;
    yield* chainDestructive(history, free.filter(isDue), gentle);
    const due = destructiveTools.filter(({ first }) => isDue(first));
    yield* history.call(due.flatMap(firstAttempts));
    yield* callActions(
      history,
      further.filter((operation) => isDue(operation) && history.of(operation).length === 0),
    );
    yield* chainDestructive(history, free.filter(isDue), gentle);
  }
  yield* history.call(destructiveTools.flatMap((tool) => optionAttempts(history, tool)));
  yield* runExperiments(history, all.filter(destroys));
}

function callableTools(subject: Subject, settings: Settings): RegisteredTool[] {
  const { plugin } = subject;
  if (plugin.failure) return [];
  const broken = checkRegistration(subject)
    .filter(isError)
    .map(({ tool }) => tool);
  return toolNames(plugin).flatMap((name) => {
    const registered = registeredTool(plugin, name);
    if (settingsOfTool(settings.tools, plugin, name).skip || broken.includes(name) || registered?.schemaProblem)
      return [];
    if (registered) return registered;
    return absenceOf(subject, name) ? [] : { name, description: "", namedInExecutor: [], registrations: 0 };
  });
}

function planTool(
  registered: RegisteredTool,
  given: JsonObject | undefined,
  circumstances: Circumstances,
): PlannedTool | { impossible: string } {
  const { needsOwnArguments } = registered;
  const made = needsOwnArguments ? { impossible: needsOwnArguments } : operationsOf(registered, circumstances);
  if (!given) return "first" in made ? { ...made, registered, isFixed: false } : made;
  const { required } = parametersOf(registered.schema);
  const base = "first" in made ? made.first : undefined;
  const args = {
    ...Object.fromEntries(Object.entries(base?.args ?? {}).filter(([name]) => required.includes(name))),
    ...given,
  };
  const first: Operation = {
    nouns: [],
    selectors: [],
    paths: [],
    accepts: () => true,
    ...base,
    tool: registered.name,
    effect: effectOf(typeof args.action === "string" ? args.action : "", registered.name),
    args,
    fewest: args,
    wants: [],
  };
  return { first, further: [], required: args, options: [], registered, isFixed: true };
}

function firstAttempts({ first: operation, required }: PlannedTool): OperationCall[] {
  const dropsFilter = Object.keys(operation.args).some((name) => !(name in required) && !NO_FILTER.test(name));
  return [
    { operation, args: operation.args, isRisky: false },
    { operation, args: required, isRisky: isDestructive(operation.effect) && dropsFilter },
  ];
}

/** A tool that only reads may be bound to a folder other than the scratch one. A model would then look at ".". */
function inCurrentFolder(history: CallHistory, operation: Operation): OperationCall[] {
  const { isReadOnly, paths, fewest } = operation;
  if (!isReadOnly || history.of(operation).some(({ succeeded }) => succeeded)) return [];
  const isPath = (value: unknown): boolean =>
    paths.some(({ path }) => typeof value === "string" && value.endsWith(path));
  const args = mapValues(fewest, (value) => (isPath(value) ? "." : value));
  return Object.values(fewest).some(isPath) ? [{ operation, args, isRisky: false }] : [];
}

/** A tool may need one of its optional parameters and refuse another. Each that a refusal names or quotes is left out once. */
function withoutRefused(history: CallHistory, operation: Operation): OperationCall[] {
  const outcomes = history.of(operation);
  const fullest = outcomes.findLast(({ args }) => Object.keys(args).some((name) => !(name in operation.fewest)));
  if (!fullest || outcomes.some(({ succeeded }) => succeeded) || history.isBroken(operation)) return [];
  const { args, answer, binding } = fullest;
  const isNamed = (name: string): boolean => answer.split(/[^\w$]+/).includes(name);
  return unique([...argumentsIn(answer, args), ...Object.keys(args).filter(isNamed)])
    .filter((name) => !(name in operation.fewest) && operation.accepts(without(args, [name])))
    .slice(0, MAX_LEFT_OUT)
    .map((name) => ({ operation, binding, args: without(args, [name]), label: `without ${name}`, isRisky: true }));
}

/** Parameters may exclude each other. Where a tool refuses them all together, it gets each beside those that worked. */
function oneByOne(history: CallHistory, operation: Operation): OperationCall[] {
  const worked = history.of(operation).filter(({ succeeded }) => succeeded);
  const { args: base, binding } = worked.at(-1) ?? {};
  if (!base || history.isBroken(operation)) return [];
  const sent = history.of(operation).filter(({ succeeded, judged }) => succeeded || judged?.requests.length);
  return Object.entries(operation.args)
    .filter(([name]) => sent.every(({ args }) => !(name in args)))
    .slice(0, MAX_ONE_BY_ONE)
    .map(([name, value]) => ({ operation, binding, args: { ...base, [name]: value }, label: `with ${name}` }))
    .filter(({ args }) => history.of(operation).every((made) => fingerprint(made.args) !== fingerprint(args)))
    .flatMap((call) => (operation.accepts(call.args) ? { ...call, isRisky: true, purpose: "option" } : []));
}

function* callActions(history: CallHistory, operations: Operation[]): Rounds {
  yield* history.call(operations.map((operation) => ({ operation, args: operation.args, isRisky: true })));
  const due = operations.filter(({ args, fewest }) => fingerprint(fewest) !== fingerprint(args));
  yield* history.call(due.map((operation) => ({ operation, args: operation.fewest, isRisky: true })));
}

/** Each other value of a switch or a small enum, in the first action that reads it. */
function optionAttempts(history: CallHistory, { first, further, options }: PlannedTool): OperationCall[] {
  const { blockedHosts, findings } = history.tally(first.tool);
  if (blockedHosts.size > 0 || [...findings.values()].some(isError)) return [];
  const worked = [first, ...further]
    .filter((each) => each === first || !isDestructive(each.effect))
    .flatMap((each) =>
      history
        .of(each)
        .filter(({ succeeded }) => succeeded)
        .toReversed(),
    );
  return options.flatMap((option): OperationCall[] => {
    const reads = ({ judged }: Outcome): boolean =>
      judged?.evidence.executions?.[0]?.reads.some((name) => name in option) ?? false;
    const { operation = first, binding } = worked.find(reads) ?? worked[0] ?? {};
    const args = { ...(binding ?? operation).args, ...option };
    const label = Object.entries(option).map(([name, value]) => `${name}=${shorten(JSON.stringify(value) ?? "", 40)}`);
    const attempt = { operation, args, binding, label: label.join(" ").replaceAll('"', ""), isRisky: true };
    return operation.accepts(args) ? [{ ...attempt, purpose: "option" }] : [];
  });
}
