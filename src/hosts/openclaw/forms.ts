import { type Form, partsOf, type Surface } from "../../evidence/forms.ts";
import type { FormsOnOffer } from "../forms.ts";
import { type Traits, traitsOf } from "./traits.ts";

export function formsOnOffer(version: string): FormsOnOffer {
  const { surfaces, apis } = traitsOf(version);
  const forms = surfaces.flatMap((surface) => apis.map((api): Form => `${api}/${surface}`));
  return { label: `OpenClaw ${version}`, forms, defaultForms: forms.slice(0, 1) };
}

/** The surface that a gateway must be switched to for a form. Where a turn can pick it, the `current` one serves. */
export function gatewaySurface(traits: Traits, form: Form, current = traits.surfaces[0]): Surface {
  const { surface } = partsOf(form);
  return surface === "code-mode" && traits.codeModeByModel ? current : surface;
}
