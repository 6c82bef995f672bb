import { describe, expect, test } from "vitest";
import { judgementOf } from "../../gateway/project.ts";
import { crash, judged, subject, throws } from "./evidence.ts";

const returned = (fields = {}, rest = {}) => ({ kind: "returned", fields, isPromise: false, ...rest });
const ran = (outcome = returned(), rest = {}) => ({
  outcome,
  crashes: [],
  readMadeUpInput: false,
  wentOutside: false,
  ...rest,
});
const crashed = (details = {}, rest = {}) =>
  ran(throws("boom", "TypeError"), {
    crashes: [crash("boom", { escaped: true, kind: "wrong-value", ...details })],
    ...rest,
  });
const hung = (rest = {}, outcome = {}) =>
  ran({ kind: "hung", afterMs: 1000, hasReturned: false, isInBackground: false, ...outcome }, rest);
const hook = (rest) => ({
  kind: "hook",
  name: "agent_end",
  runs: [],
  whyNotRun: "No event.",
  canBeProbed: true,
  ...rest,
});
const madeUp = { pluginConfig: { account: "x" }, hostConfig: {}, env: {} };

const judgement = (handler, plugin = {}, rules = {}) =>
  judgementOf(judged(subject({ ...plugin, handlers: [hook(handler)] }), [], { undispatched: "ignored", ...rules }))[
    "hook agent_end"
  ];

test.each([
  ["that never ran", {}, "unprobed"],
  [
    "that prints a promise, and has recovered from another error",
    {
      runs: [
        ran(returned({ text: "Sky: [object Promise]" }), {
          printed: ["[object Promise]"],
          crashes: [crash("x", { kind: "wrong-value" })],
        }),
      ],
    },
    "broken handler-failed",
  ],
  ["that crashed once and worked once", { runs: [ran(), crashed()] }, "broken handler-failed"],
  ["that crashed on made-up input", { runs: [crashed({}, { readMadeUpInput: true })] }, "refused (handler-failed)"],
  [
    "whose code is wrong whatever the input",
    { runs: [crashed({ kind: "wrong-code" }, { readMadeUpInput: true })] },
    "broken handler-failed",
  ],
  ["that crashed on the stand-in's answer", { runs: [crashed({ afterStandIn: "in-this-call" })] }, "refused"],
  [
    "that caught a crash and went on",
    { runs: [ran(returned(), { crashes: [crash("boom")] })] },
    "refused (handler-failed)",
  ],
  [
    "that answers with the crash that it caught",
    { runs: [ran(returned({ text: "Sorry: boom" }), { crashes: [crash("boom")] })] },
    "broken handler-failed",
  ],
  ["that throws words like a crash's", { runs: [ran(throws("x is not a function"))] }, "refused (handler-failed)"],
  ["that hangs", { runs: [hung()] }, "broken handler-failed"],
  ["that waits for a service that is not there", { runs: [hung({ wentOutside: true })] }, "refused (handler-failed)"],
  [
    "that runs on where nothing waits for it",
    { runs: [hung({}, { isInBackground: true })] },
    "refused (handler-failed)",
  ],
  [
    "whose stop crashes after a start that threw",
    { runs: [ran(throws("No key")), { ...crashed(), isStop: true }] },
    "refused (handler-failed)",
  ],
  ["whose stop crashes", { runs: [ran(), { ...crashed(), isStop: true }] }, "broken handler-failed"],
  ["that blocks every call by a throw", { runs: [ran(throws("No"))], blocks: "Blocked" }, "broken handler-failed"],
])("a handler %s", (_title, handler, expected) => {
  expect(judgement(handler)).toBe(expected);
});

test("what the kit made up accuses no handler", () => {
  expect(judgement({ runs: [crashed({ code: "settings.account.id" })] }, { madeUp })).toBe("refused (handler-failed)");
  expect(judgement({ runs: [ran(throws("Bad key"))], blocks: "Blocked" }, { madeUp })).toBe("refused (handler-failed)");
});

describe("in a suite", () => {
  const [plain, covered] = [false, true].map((coverHandlers) => ({ coverHandlers, undispatched: "error" }));

  test("a fault fails it, whether or not the settings ask for probes of handlers", () => {
    for (const rules of [plain, covered])
      expect(judgement({ runs: [crashed()] }, {}, rules)).toBe("broken handler-failed");
  });

  test("coverage wants a handler only if the settings say so, it is not skipped, and a probe can run it", () => {
    expect(judgement({}, {}, plain)).toBe("unprobed");
    expect(judgement({}, {}, covered)).toBe("broken never-dispatched");
    expect(judgement({ canBeProbed: false }, {}, covered)).toBe("unprobed");
    expect(judgement({}, {}, { ...covered, handlers: { "hook agent_end": { skip: "Why not" } } })).toBe("unprobed");
  });
});

describe("a tool that answers otherwise in the copy whose service started", () => {
  const answer = (text, rest = {}) => ({ text, failed: false, requests: 0, ...rest });

  test.each([
    ["fails only without it", answer("No index", { failed: true }), answer("None"), {}, "broken service-not-shared"],
    [
      "sends its request only with it",
      answer("Done"),
      answer("Done", { requests: 1 }),
      {},
      "broken service-not-shared",
    ],
    ["differs only in words", answer("Not running"), answer("Running"), {}, "unprobed (service-not-shared)"],
    ["does its work in both", answer("Oslo, fresh"), answer("Oslo, cached"), {}, "unprobed (service-not-shared)"],
    ["fails only with it", answer("Deleted"), answer("Gone already", { failed: true }), {}, "unprobed"],
  ])("and %s", (_title, unstarted, started, rest, expected) => {
    const difference = {
      of: { kind: "tool", name: "forecast" },
      starter: { kind: "service", name: "index" },
      args: { city: "Oslo" },
      unstarted,
      started,
      ...rest,
    };
    const { forecast } = judgementOf(
      judged(subject({ copyDifferences: [difference] }), [], { undispatched: "ignored" }),
    );
    expect(forecast).toBe(expected);
  });
});

describe("a channel or a provider", () => {
  const judgedAs = (label, rest, plugin = {}, others = []) => {
    const [kind, name] = label.split(" ");
    const handlers = [hook({ kind, name, ...rest }), ...others];
    return judgementOf(judged(subject({ ...plugin, handlers }), [], { undispatched: "ignored" }))[label];
  };
  const ended = (fields) => ({ runs: [ran(returned(fields, { hasEnded: true }))], isRestarted: true });

  test.each([
    ["whose factory alone ran", { runs: [ran(returned(), { isStep: true })] }, "unprobed"],
    ["whose factory crashed", { runs: [crashed({}, { isStep: true })] }, "broken handler-failed"],
    ["that says no", { runs: [ran(throws("No quota"))] }, "refused"],
    ["whose answer the host could not use", { runs: [ran()], undelivered: "Search failed" }, "refused"],
    ["that the host does not hold", { dropped: { kind: "not-held" } }, "broken handler-dropped"],
  ])("%s", (_title, rest, expected) => {
    expect(judgedAs("search attic", rest)).toBe(expected);
  });

  test("a kind that the kit does not know is accused only in the host's words", () => {
    const [silent, said] = [undefined, "x missing id"].map((words) => ({ dropped: { kind: "not-held", said: words } }));
    expect(judgedAs("later-kind x", silent)).toBe("unprobed (handler-dropped)");
    expect(judgedAs("later-kind x", said)).toBe("broken handler-dropped");
  });

  test("an account that ends at once is a fault, unless it may have given up over a made-up setting", () => {
    expect(judgedAs("channel pager", ended({}))).toBe("broken handler-failed");
    expect(judgedAs("channel pager", ended({ stop: "…" }), { madeUp })).toBe("broken handler-failed");
    expect(judgedAs("channel pager", ended({}), { madeUp })).toBe("refused (handler-failed)");
    expect(judgedAs("channel pager", { ...ended({}), isRestarted: false })).toBe("refused");
  });

  test("an account that catches its call to a removed function is at fault only if no message got in", () => {
    const runs = [ran(returned(), { crashes: [crash("reply.format is not a function", { kind: "wrong-code" })] })];
    const incoming = (own) => [hook({ kind: "channel", name: "pager/receive", runs: own })];
    const plugin = { absentApi: ["api.runtime.channel.reply.format"] };
    expect(judgedAs("channel pager", { runs }, plugin, incoming([]))).toBe("broken handler-failed");
    expect(judgedAs("channel pager", { runs }, plugin, incoming([ran()]))).toBe("refused (handler-failed)");
  });
});
