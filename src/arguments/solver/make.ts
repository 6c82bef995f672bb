import { withDeadline } from "./deadline.ts";
import { normalize } from "./normalize.ts";
import { UnusableSchema } from "./schema.ts";
import { type MadeArguments, solve } from "./solve.ts";
import { createValidator } from "./validator.ts";
import { type Variants, variantsOf } from "./variants.ts";

export { MAX_SCHEMA_DEPTH } from "./schema.ts";
export type { MadeArguments } from "./solve.ts";

const DEADLINE_MS = 5_000;

/**
 * Invents valid, repeatable arguments for a tool from its JSON Schema.
 *
 * @example
 * makeArguments({ type: "object", properties: { city: { type: "string" } } }); // { args: { city: "probe-city" } }
 */
export function makeArguments(schema: unknown): MadeArguments {
  try {
    return withDeadline(DEADLINE_MS, () => {
      const document = normalize(schema);
      return solve(document, createValidator(document));
    });
  } catch (error) {
    if (error instanceof UnusableSchema) return { impossible: error.message };
    throw error;
  }
}

/** Further valid argument sets, each with one other choice than `makeArguments` made. */
export function makeVariants(schema: unknown): Variants {
  const none = { actions: [], options: [] };
  return unlessUnusable(none, () => {
    const document = normalize(schema);
    const accepts = createValidator(document);
    const made = solve(document, accepts);
    return "args" in made ? variantsOf(made.args, document, accepts) : none;
  });
}

/** Tells whether arguments are valid for the schema. */
export function argumentsValidator(schema: unknown): (args: unknown) => boolean {
  const document = unlessUnusable(undefined, () => normalize(schema));
  if (!document) return () => false;
  const accepts = createValidator(document);
  return (args) => unlessUnusable(false, () => accepts([document.root], args));
}

function unlessUnusable<Result>(fallback: Result, work: () => Result): Result {
  try {
    return withDeadline(DEADLINE_MS, work);
  } catch (error) {
    if (error instanceof UnusableSchema) return fallback;
    throw error;
  }
}
