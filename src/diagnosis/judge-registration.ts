import type { Finding } from "./finding.ts";
import { checkNameConflicts } from "./plugin/conflict.ts";
import { checkDrift } from "./plugin/drift.ts";
import { checkFactories } from "./plugin/factories.ts";
import { checkFailure } from "./plugin/failure.ts";
import { checkMalformed } from "./plugin/malformed.ts";
import { checkOmissions } from "./plugin/omissions.ts";
import type { Subject } from "./plugin/subject.ts";

/** What can be said of a plugin before any of its tools is called. */
export function checkRegistration(subject: Subject): Finding[] {
  return [checkFailure, checkOmissions, checkDrift, checkMalformed, checkFactories, checkNameConflicts].flatMap(
    (check) => check(subject),
  );
}
