import { type Form, partsOf, type Surface } from "../../evidence/forms.ts";
import type { FormChoice } from "../../settings/schema.ts";
import { UsageError } from "../../system/errors.ts";
import { type Traits, traitsOf } from "./traits.ts";

/** The forms to run on a release: its default, all that it has, or those of a list that it has. */
export function formsOf(version: string, choice: FormChoice | undefined): [Form, ...Form[]] {
  const { surfaces, apis } = traitsOf(version);
  const available = surfaces.flatMap((surface) => apis.map((api): Form => `${api}/${surface}`));
  const [first, ...rest] =
    choice === undefined
      ? available.slice(0, 1)
      : available.filter((form) => choice === "all" || choice.includes(form));
  if (first) return [first, ...rest];
  throw new UsageError(
    `OpenClaw ${version} has none of the forms ${[choice].flat().join(", ")}. It has: ${available.join(", ")}.`,
  );
}

/** The surface that a gateway must be switched to for a form. Where a turn can pick it, the `current` one serves. */
export function gatewaySurface(traits: Traits, form: Form, current = traits.surfaces[0]): Surface {
  const { surface } = partsOf(form);
  return surface === "code-mode" && traits.codeModeByModel ? current : surface;
}
