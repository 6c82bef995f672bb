import type { CopyAnswer, CopyDifference } from "../../evidence/handler.ts";
import { quoted, shorten } from "../../system/values.ts";
import { argumentsIn } from "../call/proof.ts";
import { type Finding, finding, isError } from "../finding.ts";
import type { Subject } from "../plugin/subject.ts";
import { named } from "./runs.ts";

type Part = CopyDifference["of"];

/** A tool or hook that does its work only in the copy of the plugin whose service has started. */
export function checkCopies({ kind, name }: Part, { plugin, host }: Subject): Finding | undefined {
  const findings = (plugin.copyDifferences ?? [])
    .filter(
      ({ of, started, unstarted }) => of.kind === kind && of.name === name && !(started.failed && !unstarted.failed),
    )
    .map((difference) => {
      const { starter, started, unstarted } = difference;
      const isCertain = isDeadEnd(difference);
      return finding("service-not-shared", {
        severity: isCertain ? "error" : "warning",
        message: `${host.label} runs ${subjectOf({ kind, name })} in a copy of the plugin whose ${named(starter)} never ${starter.kind === "service" ? "starts" : "runs"}. There it ${told(unstarted)}, and in the other copy it ${told(started)}.${isCertain ? "" : " It may work either way."}`,
        fix: "set up what it needs on first use, or keep that on globalThis, which the copies share",
      });
    });
  return findings.find(isError) ?? findings[0];
}

export function registeredByService(
  part: Part | { kind: string; name: string },
  service: string,
  { host }: Subject,
): Finding {
  return finding("service-not-shared", {
    message: `The service ${quoted([service])} registers ${subjectOf(part)} only as it starts, and ${host.label} takes it only from register().`,
    fix: "register it in register() itself, and have it set up what it needs on first use, or keep that on globalThis",
  });
}

/** Whether the copy with no service got nowhere, and the other did. */
function isDeadEnd({ unstarted, started, args, isFixedText }: CopyDifference): boolean {
  if (started.failed) return false;
  if (unstarted.failed) return true;
  const didWork = ({ text, requests, wroteFile }: CopyAnswer): boolean =>
    requests > 0 || wroteFile || argumentsIn(text, args).length > 0;
  return (
    !didWork(unstarted) && (didWork(started) || isFixedText === true || (unstarted.text === "" && started.text !== ""))
  );
}

function subjectOf({ kind, name }: { kind: string; name: string }): string {
  return kind === "tool" ? quoted([name]) : `the ${kind} ${quoted([name])}`;
}

function told({ text, failed, requests, wroteFile }: CopyAnswer): string {
  const words = text === "" ? "nothing" : `“${shorten(text, 150)}”`;
  return `${requests > 0 ? "sent a request and " : wroteFile ? "wrote a file and " : ""}${failed ? "failed with" : "answered"} ${words}`;
}
