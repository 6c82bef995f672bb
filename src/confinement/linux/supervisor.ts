import { appendFileSync, constants as fileFlags, openSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { type Denial, UDP } from "../../evidence/denial.ts";
import { attempt } from "../../system/values.ts";
import { HABITUAL, isBelowAny, type Launch } from "../policy.ts";
import { connectionJudge } from "./connections.ts";
import { FILE_CALLS, FileCall } from "./files.ts";
import { numberOf, poll, type SystemCall } from "./libc.ts";
import { giveResolverSettings } from "./names.ts";
import { type Judge, Question } from "./question.ts";
import { signal } from "./signals.ts";

const { O_WRONLY, O_APPEND, O_CREAT, O_NOFOLLOW } = fileFlags;
const POLLIN = 1;
const REFUSED = -constants.errno.EACCES;
/** Programs try these by habit, and do without. A pipe or a socket has no path, and Landlock does not refuse it. */
const NO_NEWS = /^\/(proc|sys)\/|\/__pycache__(\/|$)|^\w+:\[|^\/memfd:/;
const MAX_DENIALS = 10_000;

/** Gives a function that answers the confined threads' questions for a while. */
export function supervise(listener: number, launch: Launch): (forMs: number) => void {
  const judges = judgesOf(launch);
  Question.speedUp(listener);
  return (forMs) => {
    const end = performance.now() + forMs;
    while (performance.now() < end && poll(listener, POLLIN, forMs)) {
      const question = Question.receive(listener);
      if (!question) continue;
      const answer = attempt(() => judges.get(question.number)?.(question)) ?? REFUSED;
      if (answer instanceof Promise) {
        // It needs the event loop.
        void answer.catch(() => REFUSED).then((late) => question.answer(late));
        return;
      }
      question.answer(answer);
    }
  };
}

function judgesOf(launch: Launch): Map<number | undefined, Judge> {
  const { denialsFile, unreported = [] } = launch.policy;
  // It is opened before the confined code starts, which could put a link in its place.
  const file = denialsFile && openSync(denialsFile, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW);
  let denials = 0;
  // It is written before the answer, so it stands among the tap's events where it happened.
  const deny = (denial: Denial & { isFirstProcess?: boolean }, kind = "denied"): void => {
    if (!file || NO_NEWS.test(denial.target) || isBelowAny(unreported, denial.target) || ++denials > MAX_DENIALS)
      return;
    attempt(() => appendFileSync(file, `${JSON.stringify({ at: Date.now(), kind, ...denial })}\n`));
  };
  const onFiles = Object.entries(FILE_CALLS).map(([name, judge]): [string, Judge] => [
    name,
    (question) =>
      name === "openat" && question.text(1) === "/etc/resolv.conf"
        ? giveResolverSettings(question)
        : judge(
            new FileCall(question, launch, (denial) => deny({ ...denial, isFirstProcess: isOfChild(question) })),
            question,
          ),
  ]);
  const signals = Object.entries({ kill: 1, tkill: 1, rt_sigqueueinfo: 1, tgkill: 2, rt_tgsigqueueinfo: 2 }).map(
    ([name, argument]): [string, Judge] => [name, (question) => signal(question, argument, deny)],
  );
  const onSockets: [string, Judge][] = [
    ["connect", connectionJudge(launch.policy, deny)],
    ["socket", () => (deny({ act: "connect", target: UDP }, HABITUAL), REFUSED)],
  ];
  const all = [...onFiles, ...signals, ...onSockets];
  return new Map(all.map(([name, judge]) => [numberOf(name as SystemCall), judge]));
}

/** Whether the asking thread is one of the launcher's own child, and not of a program that the child has started. */
function isOfChild({ thread }: Question): boolean | undefined {
  return attempt(() => readFileSync(`/proc/${thread}/status`, "utf8").includes(`\nPPid:\t${process.pid}\n`));
}
