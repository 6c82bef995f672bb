import type { RegisteredTool } from "../../../evidence/plugin.ts";
import { type JsonObject, jsonIn, quoted } from "../../../system/values.ts";
import type { Handler, LoadedTool, PythonFunction } from "../../../tap/python/events.ts";
import { layoutOf } from "./layout.ts";

/** In a scratch home and with no terminal, these touch nothing. Any other built-in may run, write or read anything. */
const HARMLESS_BUILTINS = ["todo", "todoread", "todowrite", "progress", "vent", "form", "elicit", "choice"];

const TYPES: [spelling: RegExp, type: string][] = [
  [/^(optional\[)?int/i, "integer"],
  [/^(optional\[)?(float|number)/i, "number"],
  [/^(optional\[)?bool/i, "boolean"],
  [/^(optional\[)?(list|array)/i, "array"],
  [/^(optional\[)?(dict|object)/i, "object"],
];

export function registeredToolOf(tool: LoadedTool, isBuiltin: boolean): RegisteredTool {
  const described = "handler" in tool ? ofHandler(tool.handler) : ofFunction(tool.function);
  const mayHarm = isBuiltin && !HARMLESS_BUILTINS.includes(tool.name);
  return {
    name: tool.name,
    arity: 3,
    registrations: 1,
    ...described,
    ...(mayHarm && {
      needsOwnArguments: "This built-in can run commands, write files or act outside, so it gets no made-up arguments.",
    }),
  };
}

type Described = Omit<RegisteredTool, "name" | "registrations">;

/** gptme passes each type on as it is spelled, and gives an array no items. */
function ofHandler(handler: Handler): Described {
  const { parameters, description, source } = handler;
  const { header, body, examples } = layoutOf(handler);
  const required = parameters.filter((each) => each.required).map(({ name }) => name);
  const undeclared = parameters.length === 0 ? [...header, ...body] : [];
  const withExample = (name: string, schema: JsonObject): [string, JsonObject] => {
    const example =
      schema.type === "string" || typeof examples[name] !== "string" ? examples[name] : jsonIn(examples[name]);
    return [name, example === undefined ? schema : { ...schema, examples: [example] }];
  };
  const properties = [
    ...parameters.map((each) => withExample(each.name, schemaOf(each))),
    ...undeclared.map((name) => withExample(name, { type: "string" })),
  ];
  return {
    description,
    namedInExecutor: [
      ...undeclared,
      ...parameters.flatMap(({ name }) => (source.split(/\W+/).includes(name) ? name : [])),
    ],
    schema: {
      type: "object",
      properties: Object.fromEntries(properties),
      required: [...required, ...undeclared],
      ...(undeclared.length > 0 && { additionalProperties: true }),
    },
    providerSchema: {
      type: "object",
      properties: Object.fromEntries(parameters.map(({ name, type }) => [name, { type }])),
    },
  };
}

function schemaOf({ type: spelled, description, choices }: Handler["parameters"][number]): JsonObject {
  const literals = [...(/^Literal\[(.*)\]$/.exec(String(spelled))?.[1] ?? "").matchAll(/["'](.*?)["']/g)].map(
    ([, text]) => text,
  );
  const type = TYPES.find(([spelling]) => spelling.test(String(spelled)))?.[1] ?? "string";
  const allowed = [...choices, ...literals];
  return {
    description,
    ...(allowed.length > 0 ? { enum: allowed } : { type }),
    ...(type === "array" && { items: { type: "string" } }),
  };
}

function ofFunction({ description, parameters }: PythonFunction): Described {
  const unmakeable = parameters.filter(({ required, schema }) => required && !schema).map(({ name }) => name);
  const properties = parameters
    .filter(({ required, schema, isLoose }) => required || (schema && !isLoose))
    .map(({ name, schema, default: value }) => {
      const said = new RegExp(`^\\s*(?::param )?${name}(?: \\(.*?\\))?: (.+)`, "m").exec(description)?.[1];
      return [name, { ...schema, ...(said && { description: said }), ...(value !== undefined && { default: value }) }];
    });
  return {
    description: description.split("\n\n")[0] ?? "",
    namedInExecutor: [],
    schema: {
      type: "object",
      properties: Object.fromEntries(properties),
      required: parameters.filter(({ required }) => required).map(({ name }) => name),
    },
    providerSchema: { type: "object", properties: {} },
    needsOwnArguments:
      unmakeable.length > 0
        ? `${quoted(unmakeable)} must be an object of a Python class, so no arguments could be made up.`
        : undefined,
  };
}
