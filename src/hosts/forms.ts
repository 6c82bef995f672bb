import type { Form } from "../evidence/forms.ts";
import type { FormChoice } from "../settings/schema.ts";
import { UsageError } from "../system/errors.ts";

export type Forms = [Form, ...Form[]];

export interface FormsOnOffer {
  label: string;
  forms: readonly Form[];
  defaultForms: readonly Form[];
}

/** The forms to run on a release: its default ones, all that it has, or those of a list that it has. */
export function chooseForms({ label, forms, defaultForms }: FormsOnOffer, choice: FormChoice | undefined): Forms {
  const [first, ...rest] = choice ? forms.filter((form) => choice === "all" || choice.includes(form)) : defaultForms;
  if (first) return [first, ...rest];
  throw new UsageError(`${label} has none of the forms ${[choice].flat().join(", ")}. It has: ${forms.join(", ")}.`);
}
