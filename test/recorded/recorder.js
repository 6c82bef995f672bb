// Loaded with `node --import` before `check`. Writes what the judge is given to the file that EVIDENCE_FILE names.
import { writeFileSync } from "node:fs";
import { Checker } from "../../dist/check/checker.js";
import { Tally } from "../../dist/diagnosis/tally.js";

const callsOf = new WeakMap();
const original = {
  add: Reflect.get(Tally.prototype, "add"),
  report: Reflect.get(Checker.prototype, "report"),
};
const written = [];

Tally.prototype.add = function (call) {
  callsOf.set(this, [...(callsOf.get(this) ?? []), call.evidence]);
  original.add.call(this, call);
};

Checker.prototype.report = function (undispatched = "hint") {
  for (const { plugin, host } of this.subjects()) {
    const { uncallable = [], ...rules } = this.rulesFor(plugin.id, undispatched);
    const calls = [...this.tallies.ofPlugin(plugin.id).values()].flatMap((tally) => callsOf.get(tally) ?? []);
    written.push({ version: host.version, plugin, calls, rules: { ...rules, uncallable: [...uncallable] } });
  }
  writeFileSync(process.env.EVIDENCE_FILE, JSON.stringify(written));
  return original.report.call(this, undispatched);
};
