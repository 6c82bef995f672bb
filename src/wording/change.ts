import type { changeRules } from "../rules/table/change.ts";
import { opening, type Sentences, type Topic } from "./sentences.ts";

const UPDATE = "if that is meant, run  npx dispatch-probe check --update-snapshot  and commit the file";

export const changeSentences: Sentences<typeof changeRules, Topic> = {
  "tool-changed": ({ what, isOfPlugin }, { it }) => {
    const subject = isOfPlugin ? "What the plugin sends to prepare its calls" : opening(it);
    const message = {
      differs: `${subject} no longer matches the snapshot.`,
      new: `${subject} is not in the snapshot.`,
      gone: `${subject} is in the snapshot, and is gone.`,
      breaks: `${subject} has changed since the baseline in a way that breaks its callers.`,
    }[what];
    return [
      message,
      what === "breaks"
        ? "go on accepting what callers send today, or make a new baseline if the break is meant"
        : UPDATE,
    ];
  },
};
