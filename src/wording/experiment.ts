import type { experimentRules } from "../rules/table/experiment.ts";
import { quoted } from "../system/values.ts";
import type { Sentences } from "./sentences.ts";

export const experimentSentences: Sentences<typeof experimentRules> = {
  "choice-refused": ({ parameter, refused, working, answer }, { it }) => [
    `${it} offers ${JSON.stringify(refused)} for ${quoted([parameter])}, and refuses it, while the same call works with ${JSON.stringify(working)}. It answered: ${answer}`,
    "offer only the values that work; if a setting decides that, build the schema from the setting",
  ],
  "round-trip-failed/id": ({ giver, parameter, answer }, { it }) => [
    `${it} refuses the ${quoted([parameter])} that ${quoted([giver])} has just given out, as it refuses one that nobody gave. It answered: ${answer}`,
    "look the id up in the same place, and under the same scope or owner, as it was stored",
  ],
  "round-trip-failed/value": ({ names, reader, answer }, { it }) => [
    `${it} took ${quoted(names)} and reported success, but ${quoted([reader])} does not show the new value. It answered: ${answer}`,
    "store the value where the other tool reads it, and finish that before the tool answers",
  ],
  "bad-result/unshown-id": ({ taker, parameter }, { it }) => [
    `${it} has an id only in a part of its result that the model does not get, so no model can give ${quoted([taker])} its ${quoted([parameter])}.`,
    "put the id into the text of the result too",
  ],
  "failure-hidden": ({ request, answer }, { it }) => [
    `The service rejected ${request} with status 400, and ${it} said nothing of it. It answered: ${answer}`,
    "check the status of the answer, and throw an Error or flag the result when the service fails",
  ],
  "state-shared": ({ parameter, answer }, { it }) => [
    `Two conversations called ${it} at the same time, and one call used the other's ${parameter === undefined ? "session" : quoted([parameter])}. It answered: ${answer}`,
    "keep what belongs to one call or session in the factory's or the executor's own variables, and not in one that the module shares",
  ],
};
