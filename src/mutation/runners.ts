import type { MutantOrder } from "../evidence/mutant.ts";
import type { Mutating } from "../hosts/extras.ts";
import type { Answer, Call, ProbeOrder, TestOutcome } from "../playwright/protocol.ts";
import { Runner } from "../playwright/runner.ts";
import type { Suite } from "../playwright/start.ts";
import { KitError, messageOf } from "../system/errors.ts";
import { createQueue } from "../system/waiting.ts";
import type { Trial } from "./history.ts";
import type { CleanCall } from "./probes.ts";
import { TrialObserver } from "./trial-observer.ts";

/** Serves the clean run, and keeps each test's calls with their results. */
export class CleanRunner extends Runner {
  readonly calls = new Map<string, CleanCall[]>();
  readonly #turns = createQueue();

  override probe(order: ProbeOrder): Promise<Answer<Call>> {
    return this.#turns(async () => {
      const asked = askedIn(order, this.suite);
      const recording: MutantOrder = { tool: asked.tool, change: { kind: "recorded" } };
      const [answer, receipt] = await mutantsOf(this.suite).during(recording, () => super.probe(order));
      const { plugin, tool, args, verdict } = answer.call;
      const call = { plugin, tool, verdict, request: asked.request, args, result: receipt?.result };
      this.calls.set(order.testId, [...(this.calls.get(order.testId) ?? []), call]);
      return answer;
    });
  }
}

/** Serves one round, in which each probe's turns run with that probe's own mutant. */
export class RoundRunner extends Runner {
  readonly observers: TrialObserver[];
  readonly #turns = createQueue();
  #endedTheGateway: TrialObserver | undefined;

  constructor(suite: Suite, trials: Trial[]) {
    super(suite);
    this.observers = trials.map((trial) => new TrialObserver(trial));
  }

  override probe(order: ProbeOrder): Promise<Answer<Call>> {
    const observer = this.#observerOf(order.testId);
    return this.#turns(async () => {
      try {
        const mutantOrder = observer?.orderFor(askedIn(order, this.suite));
        const [{ call, evidence }, receipt] = await mutantsOf(this.suite).during(mutantOrder, () => super.probe(order));
        observer?.noteCall(call, receipt !== undefined);
        if (this.breakdown) this.#endedTheGateway = observer;
        // With no `fault`: a request that a mock does not know may be any mutant's, and is no assertion of this probe.
        return { call, evidence };
      } catch (error) {
        if (observer) observer.fault ??= messageOf(error);
        throw error;
      }
    });
  }

  override async endTest({ testId, failure }: TestOutcome): Promise<void> {
    const observer = this.#observerOf(testId);
    if (observer && this.breakdown && observer !== this.#endedTheGateway) observer.fault ??= this.breakdown.message;
    observer?.noteEnd(testId, failure !== undefined);
  }

  #observerOf(testId: string): TrialObserver | undefined {
    return this.observers.find((observer) => observer.follows(testId));
  }
}

export function mutantsOf({ stack: { session, facts } }: Suite): Mutating {
  if (!session.mutants) throw new KitError(`${facts.label} takes no mutants as it runs here.`);
  return session.mutants;
}

function askedIn({ call, agent }: ProbeOrder, { stack }: Suite): Pick<CleanCall, "tool" | "request" | "args"> {
  const { tool = "", args = {} } = ("trigger" in call ? stack.resources.settings.triggers[call.trigger] : call) ?? {};
  return { tool, args, request: JSON.stringify([call, agent]) };
}
