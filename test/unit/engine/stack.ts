import { Secrets } from "../../../src/evidence/secrets.ts";
import { FORM } from "../diagnosis/evidence.ts";
import { scratchFolder } from "../scratch.ts";

const nothing = () => undefined;

/** What the witnesses on the host's side say of a call that went well. */
export const witnessed = (rest = {}) => ({
  executions: [{ plugin: "weather" }],
  hooks: { before: 1, after: 1 },
  audit: [{ outcome: "success" }],
  requests: [],
  ...rest,
});

/** A stack around a session that does as the test says. It stands for no real host, and tests only the engine. */
export function stackWith(session = {}, { calls = () => [], requests = [{ form: FORM }], timeoutSeconds = 30 } = {}) {
  let scripted;
  return {
    forms: [FORM],
    excluded: [],
    facts: { label: "The host", controlTool: "control" },
    resources: {
      scratch: scratchFolder(),
      settings: { timeoutSeconds, agents: { main: {} } },
      confinement: { beforeTurn: nothing },
      secrets: new Secrets(),
      operations: [],
      nextTurn: () => 1,
      database: { assertRunning: nothing },
      services: { assertRunning: nothing },
      model: {
        assertAnswers: nothing,
        register: async (_turn, { calls: given }) => void (scripted = given),
        take: async () => ({ requests, calls: calls(scripted) }),
      },
    },
    session: {
      send: async () => "Done.",
      observe: async (made) => made.map(() => witnessed()),
      state: () => ({ phase: "ready" }),
      log: () => [],
      ...session,
    },
  };
}
