import type { RegisteredTool } from "../../evidence/plugin.ts";
import { isObject, type JsonObject, quoted } from "../../system/values.ts";
import { type Finding, finding } from "../finding.ts";
import { contradictionIn } from "./contradiction.ts";
import type { Subject } from "./subject.ts";

interface Flaw {
  what: string;
  /** Where in the schema, if not at its top. */
  path?: string;
  fix: string;
  /** A keyword is merely absent, which some hosts make up for. */
  incomplete?: boolean;
}

const TOOL_NAME = /^[A-Za-z0-9_-]{1,64}$/;
const PARAMETER_NAME = /^[A-Za-z0-9_.-]{1,64}$/;
const TYPES = new Set<unknown>(["object", "array", "string", "number", "integer", "boolean", "null"]);
const COMBINERS = ["anyOf", "oneOf", "allOf"];

/** `offeredSchema` is the schema as the host showed it to the model, which tells what the host repairs. */
export function checkSchema({ plugin, host }: Subject, tool: RegisteredTool, offeredSchema: unknown): Finding[] {
  const report = ({ what, path, fix }: Flaw, repaired: boolean): Finding =>
    finding("bad-schema", {
      severity: repaired ? "warning" : "error",
      tool: tool.name,
      message: `${quoted([tool.name])} ${what}${path ? ` at ${path}` : ""}. ${repaired ? `Major providers reject that, but ${host.label} repairs it.` : "A major provider rejects that, and the whole turn fails."}`,
      fix,
      forms: host.schemaForms,
      location: plugin.entry,
    });

  const findings: Finding[] = [];
  if (!TOOL_NAME.test(tool.name)) {
    findings.push(report({ what: "is not a valid tool name", fix: "use at most 64 letters, digits, _ and -" }, false));
  }
  if (tool.schemaProblem) {
    findings.push(
      report(
        { what: `has a schema that ${tool.schemaProblem}`, fix: "pass a plain JSON Schema; use $ref for recursion" },
        false,
      ),
    );
  }
  // Paths are not compared: a host that flattens a union moves a flaw without repairing it.
  const remaining = isObject(offeredSchema) ? flawsOf(offeredSchema).map(({ what }) => what) : undefined;
  const schema = tool.providerSchema ?? tool.schema;
  for (const flaw of schema ? flawsOf(schema) : []) {
    const repaired =
      (flaw.incomplete && host.completesSchemas) || (remaining !== undefined && !remaining.includes(flaw.what));
    findings.push(report(flaw, repaired));
  }
  const contradiction = tool.schema && contradictionIn(tool.schema);
  if (contradiction) {
    const repaired = isObject(offeredSchema) && !contradictionIn(offeredSchema);
    findings.push(
      finding("bad-schema", {
        severity: repaired ? "warning" : "error",
        tool: tool.name,
        message: `${quoted([tool.name])} has a schema that no arguments can satisfy: ${contradiction}.${repaired ? ` ${host.label} shows the model a looser one.` : ""}`,
        fix: "remove one of the constraints that contradict each other, or make the parameter optional",
        location: plugin.entry,
      }),
    );
  }
  return findings;
}

function flawsOf(schema: JsonObject): Flaw[] {
  const wrap = 'make the top level { "type": "object", "properties": { … } }';
  const combiner = COMBINERS.find((keyword) => keyword in schema);
  if (combiner)
    return [{ what: `has ${combiner} at the top of its schema`, fix: wrap }, ...nestedFlaws(schema, "parameters")];
  if (schema.type !== "object") {
    return [
      {
        what: 'has a schema whose top-level type is not "object"',
        fix: wrap,
        incomplete: Object.keys(schema).length === 0,
      },
      ...nestedFlaws(schema, "parameters"),
    ];
  }
  const names = Object.keys(isObject(schema.properties) ? schema.properties : {}).filter(
    (name) => !PARAMETER_NAME.test(name),
  );
  return [
    "properties" in schema
      ? []
      : { what: 'has a schema with no "properties"', fix: 'add "properties": {}', incomplete: true },
    names.length === 0
      ? []
      : { what: `has the parameter name ${quoted(names)}`, fix: "use at most 64 letters, digits, _, . and -" },
    nestedFlaws(schema, "parameters"),
  ].flat();
}

function nestedFlaws(schema: unknown, path: string): Flaw[] {
  if (typeof schema === "boolean") return [];
  if (!isObject(schema))
    return [
      {
        what: `has ${JSON.stringify(schema)} in place of a schema`,
        path,
        fix: 'write a schema there, such as { "type": "string" }',
      },
    ];
  const types = schema.type === undefined ? [] : [schema.type].flat();
  const flaws: Flaw[] = [];
  if (types.some((type) => !TYPES.has(type))) {
    flaws.push({
      what: `has the unknown type ${JSON.stringify(schema.type)}`,
      path,
      fix: `use one of ${[...TYPES].join(", ")}`,
    });
  }
  if (types.includes("array") && !("items" in schema) && !("prefixItems" in schema)) {
    flaws.push({ what: 'has an array with no "items"', path, fix: `add "items" to ${path}`, incomplete: true });
  }
  if (Array.isArray(schema.items)) {
    flaws.push({
      what: 'has a list of schemas as "items" (a tuple)',
      path,
      fix: 'give "items" one schema, with "minItems" and "maxItems", or use an object with a property for each position',
    });
  }
  if ("required" in schema && !Array.isArray(schema.required)) {
    flaws.push({
      what: 'has a "required" that is no list',
      path,
      fix: 'list the names in the parent object: "required": ["name"]',
    });
  }
  if ("properties" in schema && !isObject(schema.properties)) {
    flaws.push({ what: 'has "properties" that are no object', path, fix: 'write "properties": { "name": { … } }' });
  }
  if ("enum" in schema && !Array.isArray(schema.enum)) {
    flaws.push({ what: 'has an "enum" that is no list', path, fix: "list the values, as Object.values() does" });
  }
  const children = [
    ...[schema.properties, schema.$defs, schema.definitions].filter(isObject).flatMap((group) => Object.entries(group)),
    ...["items", "prefixItems", "additionalProperties", ...COMBINERS].flatMap((keyword) =>
      [schema[keyword] ?? []].flat().map((child): [string, unknown] => [keyword, child]),
    ),
  ];
  return [...flaws, ...children.flatMap(([name, child]) => nestedFlaws(child, `${path}.${name}`))];
}
