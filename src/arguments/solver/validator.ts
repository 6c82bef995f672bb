import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import { isObject } from "../../system/values.ts";
import { compilePattern, type Schema, type SchemaDocument, UnusableSchema } from "../../system/schema/schema.ts";

/** Whether `value` is valid for all of `schemas`. */
export type Accepts = (schemas: Schema[], value: unknown) => boolean;

type Check = (value: unknown) => boolean;
type Compile = (schema: Schema) => Check;

// ajv needs `code` only to write standalone validators.
const regExp = Object.assign((pattern: string) => compilePattern(pattern) ?? new RegExp(pattern), { code: "RegExp" });

/** Schemas without a `$ref` mean the same in every tool, so their validators are shared. */
let sharedCompile: Compile | undefined;

export function createValidator({ definitions }: SchemaDocument): Accepts {
  const compile = definitions.size > 0 ? createCompiler(definitions) : (sharedCompile ??= createCompiler(definitions));
  const checks = new Map<Schema, Check>();

  function isValid(schema: Schema, value: unknown): boolean {
    const check = checks.get(schema) ?? compileInPieces(schema, compile);
    checks.set(schema, check);
    return check(value);
  }

  return (schemas, value) => {
    try {
      return schemas.every((schema) => isValid(schema, value));
    } catch (error) {
      if (error instanceof RangeError) throw new UnusableSchema("The schema has a $ref that leads back to itself.");
      throw new UnusableSchema(`The validator cannot work with the schema (${String(error)}).`);
    }
  };
}

/** Compiling is the main cost. No two tools have the same schema, but most of their properties do. */
function compileInPieces(schema: Schema, compile: Compile): Check {
  const { examples: _, properties, ...rules } = schema;
  if (!properties) return compile(rules);

  const pieces = Object.entries(properties).map(([name, child]) => ({ name, check: compileInPieces(child, compile) }));
  // The names stay, because `additionalProperties` and `unevaluatedProperties` depend on them.
  const outline = compile({ ...rules, properties: Object.fromEntries(pieces.map(({ name }) => [name, {}])) });
  return (value) =>
    outline(value) &&
    (!isObject(value) || pieces.every(({ name, check }) => !Object.hasOwn(value, name) || check(value[name])));
}

function createCompiler(definitions: Map<string, Schema>): Compile {
  const ajv = new Ajv2020({
    strict: false,
    logger: false,
    messages: false,
    ownProperties: true,
    // The schema is normalized already, and compiling the meta-schema would cost more than all other work.
    meta: false,
    validateSchema: false,
    // Otherwise each rule nests the generated code one level deeper.
    allErrors: true,
    code: { optimize: false, regExp },
  });
  formats.default(ajv, { keywords: false });
  // Copied, because ajv knows a schema by its identity and two keys may share one.
  for (const [key, schema] of definitions) ajv.addSchema({ ...schema }, key);

  const compiled = new Map<string, Check>();
  return (schema) => {
    const text = JSON.stringify(schema);
    const check = compiled.get(text) ?? ajv.compile(schema);
    compiled.set(text, check);
    return check;
  };
}
