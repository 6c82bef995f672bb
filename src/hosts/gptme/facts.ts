import semver from "semver";
import { formats } from "../../evidence/forms.ts";
import type { FormsOnOffer } from "../forms.ts";

export const DEFAULT_RELEASE = "0.35.1";
export const CONTROL_TOOL = "dispatch_probe_control";
export const FORMS: FormsOnOffer = { label: "gptme", forms: formats, defaultForms: formats };

export function isBefore(version: string, other: string): boolean {
  return semver.lt(semver.coerce(version) ?? other, other);
}
