import { type MutantOrder, underOrder } from "../openclaw/tap/mutant-switch.ts";
import type { ProbeOrder, RunnerApi, TestOutcome } from "../playwright/protocol.ts";
import { Runner } from "../playwright/runner.ts";
import type { Suite } from "../playwright/start.ts";
import type { Backing } from "../stack/backing.ts";
import { messageOf } from "../system/errors.ts";
import { createQueue } from "../system/waiting.ts";
import type { Trial } from "./history.ts";
import type { CleanCall } from "./probes.ts";
import { Watch } from "./watch.ts";

type Answer = Awaited<ReturnType<RunnerApi["probe"]>>;

/** Serves the clean run, and keeps each test's calls with their results. */
export class CleanRunner extends Runner {
  readonly calls = new Map<string, CleanCall[]>();
  readonly #backing: Backing;
  readonly #turns = createQueue();

  constructor(suite: Suite) {
    super(suite);
    this.#backing = suite.stack.backing;
  }

  override probe(order: ProbeOrder): Promise<Answer> {
    return this.#turns(async () => {
      const recording: MutantOrder = { tool: toolOf(order, this.#backing), change: { kind: "recorded" } };
      const [answer, receipt] = await underOrder(this.#backing.scratch, recording, () => super.probe(order));
      const { plugin, tool, args, verdict } = answer.call;
      const call = {
        plugin,
        tool,
        verdict,
        request: requestOf(order),
        args,
        result: receipt?.result,
      };
      this.calls.set(order.testId, [...(this.calls.get(order.testId) ?? []), call]);
      return answer;
    });
  }
}

/** Serves one round, in which each probe's turns run with that probe's own mutant. */
export class RoundRunner extends Runner {
  readonly watches: Watch[];
  readonly #backing: Backing;
  readonly #turns = createQueue();
  #endedTheGateway: Watch | undefined;

  constructor(suite: Suite, trials: Trial[]) {
    super(suite);
    this.#backing = suite.stack.backing;
    this.watches = trials.map((trial) => new Watch(trial));
  }

  override probe(order: ProbeOrder): Promise<Answer> {
    const watch = this.#watchOf(order.testId);
    return this.#turns(async () => {
      try {
        const mutantOrder = watch?.orderFor({
          tool: toolOf(order, this.#backing),
          request: requestOf(order),
          args: argsOf(order, this.#backing),
        });
        const [{ call, evidence }, receipt] = await underOrder(this.#backing.scratch, mutantOrder, () =>
          super.probe(order),
        );
        watch?.noteCall(call, receipt !== undefined);
        if (this.breakdown) this.#endedTheGateway = watch;
        // With no `fault`: a request that a mock does not know may be any mutant's, and is no assertion of this probe.
        return { call, evidence };
      } catch (error) {
        if (watch) watch.fault ??= messageOf(error);
        throw error;
      }
    });
  }

  override async endTest({ testId, failure }: TestOutcome): Promise<void> {
    const watch = this.#watchOf(testId);
    if (watch && this.breakdown && watch !== this.#endedTheGateway) watch.fault ??= this.breakdown.message;
    watch?.noteEnd(testId, failure !== undefined);
  }

  #watchOf(testId: string): Watch | undefined {
    return this.watches.find((watch) => watch.follows(testId));
  }
}

function toolOf({ call }: ProbeOrder, { settings }: Backing): string {
  return "trigger" in call ? (settings.triggers[call.trigger]?.tool ?? "") : call.tool;
}

function argsOf({ call }: ProbeOrder, { settings }: Backing): CleanCall["args"] {
  return ("trigger" in call ? settings.triggers[call.trigger]?.args : call.args) ?? {};
}

function requestOf({ call, agent }: ProbeOrder): string {
  return JSON.stringify([call, agent]);
}
