import { namedSecretsIn } from "../../evidence/secret-names.ts";
import type { LookUp, Searcher } from "../../evidence/setting.ts";
import { registeredNames, toolNames } from "../../evidence/subject.ts";
import { fingerprint, type JsonObject, leavesOf, merge, nested, valueAt } from "../../system/values.ts";
import { fill, type Ground, isShapeless, lookUpsNamedIn, spelledOut } from "./fill.ts";
import { gotToItsWork, keyFilesIn, refusalsIn, type SettingsTrial } from "./trouble.ts";

/** Settings to add, and the look-up that they answer. */
interface Guess {
  lookUp: LookUp;
  added: JsonObject;
}

/** Each costs a boot. */
const MAX_ROUNDS = 6;

/** Grows a plugin's settings by what it looked for in vain just before it withheld a tool, or refused a call. */
export class Guesses {
  /** All that is guessed for the next trial. */
  settings: JsonObject = {};
  /** The key files that are made up for it. */
  files: string[] = [];
  readonly #ground: Omit<Ground, "tools">;
  readonly #makesFiles: boolean;
  readonly #answered = new Set<string>();
  /** The latest guesses, and the settings without them. */
  #latest: Guess[] = [];
  #before: JsonObject = {};
  /** Parts of a round that did harm as a whole. */
  #parts: Guess[][] = [];
  #rounds = 0;

  constructor(ground: Omit<Ground, "tools">, makesFiles = true) {
    this.#makesFiles = makesFiles;
    this.#ground = ground;
  }

  /** Starts a further search from these settings. What has been tried is not tried again. */
  resume(settings: JsonObject, files: string[] = []): void {
    [this.settings, this.files, this.#latest, this.#parts, this.#rounds] = [settings, files, [], [], 0];
  }

  /** `lead` is how the trial on the `made` settings compares with the best before it. Tells whether there are new guesses. */
  learn(trial: SettingsTrial, made: JsonObject, lead: number): boolean {
    const ground = { ...this.#ground, tools: toolNames(trial.plugin) };
    const fresh = this.#guessesFor(trial, made, ground);
    const goesDeeper = fresh.some(({ lookUp: { path } }) =>
      this.#latest.some(({ lookUp }) => lookUp.path.every((step, index) => path[index] === step)),
    );
    // A switch may as well hide tools, and a list as well deny them.
    const didHarm = lead < 0 && !goesDeeper && this.#latest.length > 0;
    if (didHarm) this.settings = this.#before;
    const half = Math.ceil(this.#latest.length / 2);
    if (didHarm && this.#latest.length > 1) this.#parts.unshift(this.#latest.slice(0, half), this.#latest.slice(half));
    const others = lead === 0 && !goesDeeper ? this.#latest.flatMap((guess) => otherBlank(guess, ground)) : [];

    this.#latest = ++this.#rounds > MAX_ROUNDS ? [] : (this.#parts.shift() ?? [...fresh, ...others]);
    this.#before = this.settings;
    for (const { lookUp, added } of this.#latest) {
      this.#answered.add(fingerprint(lookUp));
      // Several members may go into one list.
      const again = lookUp.member === undefined ? undefined : fill(lookUp, merge(made, this.settings), ground, false);
      this.settings = merge(this.settings, again ?? added);
    }
    return (this.#makesFiles && this.#addKeyFiles(trial, lead)) || this.#latest.length > 0;
  }

  #addKeyFiles(trial: SettingsTrial, lead: number): boolean {
    const secrets = leavesOf(namedSecretsIn(this.#ground.given)).map(String);
    const named = trial.searchers && this.#rounds <= MAX_ROUNDS ? keyFilesIn(trial, this.#ground.folder) : [];
    const fresh = named.filter((file) => !this.#answered.has(file) && !secrets.some((each) => file.includes(each)));
    for (const file of fresh) this.#answered.add(file);
    this.files = [...(lead < 0 ? [] : this.files), ...fresh];
    return fresh.length > 0;
  }

  #guessesFor(trial: SettingsTrial, made: JsonObject, ground: Ground): Guess[] {
    const { plugin, calls, searchers = [] } = trial;
    const secrets = leavesOf(namedSecretsIn(ground.given));
    const isOpen = (lookUp: LookUp): boolean =>
      !this.#answered.has(fingerprint(lookUp)) &&
      // Reports show the keys of made-up settings.
      ![...lookUp.path, lookUp.member].some((key) => secrets.includes(key));
    const open = ({ lookUps, tool }: Searcher): LookUp[] =>
      lookUps
        .flatMap((lookUp) => spelledOut(lookUp, ground))
        // Most of what a call reads, with no schema to say more, only tunes it.
        .filter((lookUp) => isOpen(lookUp) && !(tool && lookUp.path.length === 1 && isShapeless(lookUp.path, ground)));
    const answer = (lookUps: LookUp[], anticipates: boolean): Guess[] =>
      lookUps.flatMap((lookUp) => {
        const added = fill(lookUp, made, ground, anticipates);
        return added ? { lookUp, added } : [];
      });

    // A guess must not cover up a fault that the plugin has without any.
    const isGuessing = Object.keys(this.settings).length > 0;
    const through = calls.filter((call) => gotToItsWork(call) || (call.verdict === "broken" && !isGuessing));
    const refused = searchers.filter(({ tool }) => tool && !through.some(({ evidence }) => evidence.tool === tool));
    const declined = searchers.filter(
      ({ factory }) => factory && (factory.outcome === "nothing" || (factory.error && (isGuessing || !factory.crash))),
    );
    // What a run looked for last is why it gave up. What it got past, such as a list of denials, is best left empty.
    const lastOf = (searcher: Searcher): Guess[] => answer(open(searcher), true).slice(-1);
    const [ofFactories, ofCalls] = [declined.map(lastOf), refused.flatMap(lastOf)];

    // `register` may read all its settings before it decides on any, and for its factories and tools too.
    const isUnexplained =
      toolNames(plugin).some((name) => !registeredNames(plugin).includes(name)) ||
      (plugin.registration?.factories ?? []).filter(({ outcome }) => outcome === "nothing").length >
        ofFactories.flat().length ||
      (calls.length > 0 && through.length === 0 && ofCalls.length === 0);
    const mayCure = isUnexplained && (isGuessing || !plugin.failure?.crash);
    const read = mayCure ? searchers.filter(({ tool, factory }) => !tool && !factory).flatMap(open) : [];
    const ofRegister = answer(read, answer(read, false).length === 1);
    // A look-up in a copy of the settings is not seen, but a refusal may name what it missed.
    const said = trial.searchers ? refusalsIn(trial).join("\n") : "";
    const named = answer(lookUpsNamedIn(said, ground).filter(isOpen), true);
    const all = [...named, ...ofRegister, ...ofFactories.flat(), ...ofCalls];
    return [...new Map(all.map((guess) => [fingerprint(guess.lookUp), guess])).values()];
  }
}

/** A blank within a map, of which nothing was asked, may have failed a test of its type. */
function otherBlank({ lookUp, added }: Guess, ground: Ground): Guess[] {
  const { path } = lookUp;
  const blank = fingerprint(valueAt(added, path));
  const next = blank === "[]" ? {} : blank === "{}" ? true : undefined;
  return next && path.length > 1 && isShapeless(path, ground) ? [{ lookUp, added: nested(path, next) }] : [];
}
