import type { callRules, disruptionRules, unrunCallRules } from "../rules/table/call.ts";
import { quoted } from "../system/values.ts";
import { explain } from "./hosts/index.ts";
import { type About, programmingError, type Sentence, type Sentences } from "./sentences.ts";

export const callSentences: Sentences<typeof unrunCallRules & typeof disruptionRules & typeof callRules> = {
  "not-offered/to-agent": ({ agent, awaitedSeconds, wasGivenEarlier, said }, { it, name, host }) => {
    const start = `${host.label} did not offer ${it} to the agent ${quoted([agent])}`;
    const waited =
      awaitedSeconds === undefined ? "" : ` The kit waited for that until ${awaitedSeconds} s after the grant.`;
    return wasGivenEarlier
      ? [
          `${start}: its factory gave it earlier, but ${said ? `threw in this session (${said})` : "not in this session"}.`,
          "return the tool every time that the factory runs; the host calls it for each turn",
        ]
      : [`${start}.${waited}${said ? ` Its log says: ${said}` : ""}`, host.wording.grantTool(name)];
  },
  "bad-schema/by-host": ({ said }, { it, host }) => [
    `${host.label} rejects the schema of ${it}, so no agent can call it: ${said}`,
    "correct that part of the schema; a pattern must be valid with the flag u",
  ],
  "bad-schema/dropped": explain,
  "malformed-tool/dropped": explain,
  "name-conflict/answered": ({ other }, about) =>
    nameTaken(other ? `the plugin ${other}` : "a tool of the host", about),

  "bad-result/fatal": ({ shape, detail }, { it, host: { wording } }) => [
    `${it} returned ${shape}, which takes ${wording.process} down: ${detail}`,
    `return ${wording.resultShape}`,
  ],
  "unregistered-tool/unknown": ({ answer }, { it }) => [
    `The server lists ${it}, but answers a call to it as it does one to a name that it lacks: ${answer}`,
    "handle that name in tools/call, or take it out of tools/list",
  ],
  "tool-crashed/server": ({ detail }, { it }) => [
    `Calling ${it} ends its server: ${detail}`,
    "catch the error, and answer with isError: true",
  ],
  "tool-hung": ({ afterMs }, { it, plugin }) => [
    `${it} had not settled after ${afterMs / 1000} s, so ${plugin.server ? "the agent waits in vain" : "the agent's turn never ends"}.`,
    "settle on every path, and time out what it waits for; if it is only slow, raise timeoutSeconds (or --timeout)",
  ],
  "tool-hung/unread": (_args, { it, host }) => [
    `${it} answered, but ${host.label} does not take the answer, and waits on.`,
    "answer with valid JSON-RPC, and cut no text within a character such as an emoji",
  ],
  "host-crashed/call": ({ detail }, { it, host: { wording } }) => [
    `Calling ${it} takes ${wording.process} down: ${detail}`,
    wording.keepAlive.tool,
  ],

  "dispatched-twice": ({ runs }, { it }) => [
    `One call ran ${it} ${runs} times, so its effect is repeated.`,
    "register the tool once, and look for a hook or wrapper that repeats calls",
  ],
  "tool-crashed/error": ({ crash, isFinal, answer, hasMisplacedReads, mayLackSetting }, about) => {
    const remedy = hasMisplacedReads
      ? readInPlace(about)
      : (about.host.wording.fixFor(crash.message, "call", crash) ?? "correct the error above");
    return [
      `${about.it} ${programmingError(crash, isFinal)}${answer === undefined ? "" : `. It answered: ${answer}`}`,
      `${remedy}${mayLackSetting ? "; if a setting is missing, throw an Error that names it" : ""}`,
    ];
  },

  "arguments-ignored/misplaced": (args, about) => [
    ignored(args, about, `looked for ${quoted(args.names)} on another of its arguments`),
    readInPlace(about),
  ],
  "arguments-ignored/call-id": (args, about) => [
    ignored(args, about, "sent its call id in their place"),
    readInPlace(about),
  ],
  "arguments-ignored/other-names": (args, about) => [
    ignored(args, about, `read ${quoted(args.names)} in their place`),
    `it looks for ${quoted(args.names)}, so use the same names in the schema and in the executor`,
  ],
  "arguments-ignored/omitted": ({ names, reached, text }, { it }) => [
    `${it} was called without the optional ${quoted(names)}, and undefined reached its ${reached}: ${text}`,
    "give the parameter a default, leave it out where it is absent, or make it required",
  ],

  "bad-result/too-large": ({ limitMb }, { it }) => [
    `${it} returned more than ${limitMb} MB, the most that dispatch-probe passes on to the host.`,
    "return a page or a summary, or write the data to a file and return its path",
  ],
  "bad-result/loss": (args, about) => {
    const [what, fix] = explain(args, about);
    return [`${about.it} returned ${what}.`, fix];
  },
  "bad-result/misprint": ({ print, answer }, { it }) => [
    `${it} answered with ${print} in place of a value: ${answer}`,
    print.includes("Promise")
      ? "await the promise before it goes into the text"
      : "put the object's fields into the text, or pass it through JSON.stringify",
  ],
  "bad-result/undelivered": ({ what, shape = "a result", said = "", got, isCodeMode }, { it, host }) => {
    const heard = `the model got: ${got || "nothing"}`;
    const fates = {
      missing: "ran, but no result reached the model.",
      empty: `returned ${shape}, so ${heard}`,
      rejected: `returned ${shape} that the host could not pass on; ${heard}`,
      replaced: `returned ${shape} saying ${quoted([said])}, but ${heard}`,
    };
    const inCode = isCodeMode ? "; code sees only the details, so put the whole answer there or leave them out" : "";
    return [`${it} ${fates[what]}`, `return ${host.wording.resultShape}${inCode}`];
  },

  "bad-result/stray-block": ({ type }, { it, host }) => [
    `${it} returned a block of the type ${quoted([type])} in a shape that ${host.label} does not know, so the model gets only the rest.`,
    type === "image"
      ? 'return { type: "image", data: <base64>, mimeType: "image/png" }'
      : "put what the block holds into a text block",
  ],
  "bad-result/image-as-text": (_args, { it, host }) => [
    `${it} returned an image, which ${host.label} hands to the model as base64 text in this form, so the model cannot see it.`,
    "say in the text what the image shows, or have the operator offer this tool directly",
  ],
  "result-cut": ({ percent, kept }, { it, host }) => [
    `${host.label} cut the result of ${it} to ${kept} characters, so the model got ${percent}% of it.`,
    "return a page or a summary, and say how to ask for more",
  ],

  "failure-audited-as-success": ({ answer }, { it, host }) => [
    `${it} reported a failure (${answer}), but ${host.label} records the call as a success.`,
    host.wording.flagFailure ?? "",
  ],
};

export function nameTaken(owner: string, { it, host }: About): Sentence {
  return [
    `On ${host.label}, ${owner} answers to ${it}, so this tool never runs.`,
    `give the tool (and the plugin) a name of its own, in the code and in ${host.wording.manifest}`,
  ];
}

function ignored({ sent, answer }: { sent: string[]; answer: string }, { it }: About, how: string): string {
  return `${it} was sent ${quoted(sent)}, but ${how}. It answered: ${answer}`;
}

function readInPlace({ host }: About): string {
  return `read the arguments where the host puts them: ${host.wording.executeSignature}`;
}
