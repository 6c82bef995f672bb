import { isDeepStrictEqual } from "node:util";
import type { MadeUpSettings } from "../../evidence/plugin.ts";
import { isKeyName } from "../../evidence/secret-names.ts";
import type { OpenSetting } from "../../evidence/setting.ts";
import { type JsonObject, merge, nested, valueAt, wordsOf } from "../../system/values.ts";
import type { Guesses } from "./guesses.ts";
import { Spares } from "./spares.ts";
import { progressOf, type SettingsTrial, type Trouble, troubleIn } from "./trouble.ts";
import { type Clues, keyFor, kindOf, valuesFor } from "./values.ts";

/** `anyKey` is the value of any variable that the plugin looks for as a key. */
export type Proposal = MadeUpSettings & { anyKey?: string; errorsBeforeGuesses?: string[] };

export interface SearchStart extends Omit<Clues, "complaints"> {
  open: OpenSetting[];
  /** The user has given a key, which a made-up one beside it might take precedence over. */
  hasOwnAccess: boolean;
  /** The same for an address. */
  hasOwnAddress: boolean;
  /** Under `--strict`, a plugin that works on made-up settings gets the chance to show that it needs none. */
  prefersNone: boolean;
  /** Absent where a guess might lift a guard on real data. */
  guesses?: Guesses;
}

/** Each further one costs a boot. */
const MAX_TRIALS = 4;
const HAS_OWN_DEFAULT =
  /defaults?( to|:| is| =)\s*\(?["'`]?(https?:|\w+\.\w+|the |gateway)|leave (it )?(blank|empty)|\boverride|\boptional\b/i;
const NOT_THE_SERVICE = /proxy|listen|bind|redirect|callback|public|telemetry|avatar|icon|logo/i;
const IDENTITY =
  /\b(login|user ?(name)?|account|database|db|tenant|org(anization)?|project|workspace|client|app|region|(sub)?domain|email|sid)\b/;
const SWITCH_VARIABLE =
  /(^|_)(ENABLED?|DISABLED?|ALLOW|USE|SKIP|NO|FORCE|MODE|MOCK|TEST|TIMEOUT|MS|MAX|MIN|LIMIT|TOKENS|SIZE|COUNT|PORT|CI|HOME|SHELL)(_|$)/;
const REJECTS =
  /invalid|must|should|expected|malformed|format|too (short|long)|not (a )?(valid|allowed)|only|unsupported|refus|Cannot read/i;

/** Looks for settings on which one plugin gets to its work: first what it plainly needs, then what it asks for. */
export class SettingsSearch {
  /** For the next trial, and once the search is over, those of the best. */
  proposal: Proposal;
  readonly #start: SearchStart;
  readonly #open: OpenSetting[];
  /** The values that each chosen setting has had, the current one last. `undefined` leaves it out. */
  readonly #tried = new Map<OpenSetting, unknown[]>();
  readonly #proposals: Proposal[] = [];
  /** Texts that were made up although the plugin had not named them. */
  readonly #unasked: OpenSetting[] = [];
  #spares: Spares | undefined;
  #complaints = "";
  #errorsBeforeGuesses: string[] | undefined;
  #best: { trial: SettingsTrial; proposal: Proposal; guessed: JsonObject } | undefined;

  constructor(start: SearchStart, earlier?: Proposal) {
    this.#start = start;
    this.#open = [...start.open];
    this.#errorsBeforeGuesses = earlier?.errorsBeforeGuesses;
    for (const name of Object.keys(earlier?.env ?? {})) this.#variable(name);
    for (const setting of earlier ? this.#open : []) {
      const value = valueAt(earlier, [setting.part, ...setting.path]);
      if (value !== undefined) this.#tried.set(setting, [value]);
    }
    const isWantedAddress = (setting: OpenSetting): boolean =>
      !start.hasOwnAddress && isServiceAddress(setting) && !isOfAnotherFeature(setting, start.open);
    const isWanted = (setting: OpenSetting): boolean =>
      !start.hasOwnAccess && (kindOf(setting) === "key" || isWantedAddress(setting));
    if (!earlier) this.#choose(start.open.filter((setting) => setting.need === "required" || isWanted(setting)));
    this.proposal = this.#propose(!start.hasOwnAccess);
  }

  /** A trial without spare texts is lost as soon as the plugin has loaded, unless that shows more tools. */
  needsCalls({ registration }: SettingsTrial["plugin"]): boolean {
    return !this.#spares || !this.#best || (registration?.tools.length ?? 0) > progressOf(this.#best.trial)[1];
  }

  /** Takes the outcome of the current proposal. Tells whether that is the best so far, and whether another follows. */
  learn(trial: SettingsTrial): { isBest: boolean; goesOn: boolean } {
    const { guesses } = this.#start;
    const lead = this.#best ? leadOf(trial, this.#best.trial) : 1;
    const isBest = lead > 0 || (lead === 0 && this.#winsTie(trial, this.#best?.trial ?? trial));
    if (isBest) this.#best = { trial, proposal: this.proposal, guessed: guesses?.settings ?? {} };
    this.#proposals.push(this.proposal);
    const next = (this.#spares ? undefined : this.#next(trial, isBest, lead)) ?? this.#withoutSpares(trial);
    if (!next) guesses?.resume(this.#best?.guessed ?? {}, this.#best?.proposal.files);
    this.proposal = next ?? this.#best?.proposal ?? this.proposal;
    return { isBest, goesOn: next !== undefined };
  }

  #next(trial: SettingsTrial, isBest: boolean, lead: number): Proposal | undefined {
    const isNew = (proposal: Proposal): boolean => !this.#proposals.some((each) => isDeepStrictEqual(each, proposal));
    const none: Proposal = { pluginConfig: {}, hostConfig: {}, env: {}, anyKey: undefined };
    const isRepeat = this.#proposals.length > 1;
    if (isRepeat && isDeepStrictEqual(this.proposal, none)) return undefined;
    const hasGuesses = this.#start.guesses?.learn(trial, this.proposal.pluginConfig, lead);
    if (hasGuesses && !this.proposal.errorsBeforeGuesses) this.#errorsBeforeGuesses = trial.errors?.() ?? [];
    const trouble = troubleIn(trial, this.#start.code);
    // Where other tools work, those that still ask for settings are after something that cannot be made up.
    const isStuck = !isBest && (trouble?.stage === "jobs" || (trouble?.stage === "calls" && progressOf(trial)[2] > 0));
    const adapts = trouble && !isStuck && this.#proposals.length < MAX_TRIALS && (isNew(none) || !isRepeat);
    if (adapts) this.#adapt(trouble, trial);
    if (adapts || hasGuesses) {
      const proposal = this.#propose(this.proposal.anyKey !== undefined);
      if (isNew(proposal)) return proposal;
    }
    // Only a trial with nothing made up can show that a failure to load is the plugin's own.
    const best = this.#best?.trial ?? trial;
    const neverLoads =
      (trouble?.stage === "load" && best.plugin.registration?.tools.length === 0) || best.plugin.failure;
    const mayNeedNone =
      this.#start.prefersNone && best.calls.length > 0 && best.calls.every(({ requests }) => requests.length === 0);
    const isPossible = best.plugin.madeUp && !this.#start.open.some(({ need }) => need === "required");
    return ((trouble && neverLoads) || mayNeedNone) && isPossible && isNew(none) ? none : undefined;
  }

  #withoutSpares(trial: SettingsTrial): Proposal | undefined {
    const { trial: best = trial, proposal = this.proposal } = this.#best ?? {};
    const isIn = ({ part, path }: OpenSetting): boolean => valueAt(proposal, [part, ...path]) !== undefined;
    this.#spares ??= new Spares(best.plugin.failure ? [] : this.#unasked.filter(isIn), best);
    if (!this.#spares.learn(trial, best)) return undefined;
    const next = structuredClone(proposal);
    for (const { part, path } of this.#spares.group)
      Reflect.deleteProperty(valueAt(next, [part, ...path.slice(0, -1)]) as object, path.at(-1) ?? "");
    return next;
  }

  #adapt({ stage, complaint }: Trouble, { plugin: { registration, madeUp } }: SettingsTrial): void {
    this.#complaints = `${complaint}\n${this.#complaints}`;
    const named = complaint.match(/\b[A-Z][A-Z\d]*(_[A-Z\d]+)+\b/g) ?? [];
    const looked = registration ? [...registration.unsetVariables, ...registration.unsetVariablesInCalls] : named;
    for (const name of stage === "jobs" ? named : looked) if (!SWITCH_VARIABLE.test(name)) this.#variable(name);
    for (const [name, value] of Object.entries(madeUp?.env ?? {}))
      if (!this.#tried.has(this.#variable(name))) this.#tried.set(this.#variable(name), [value]);

    const unset = this.#open.filter((setting) => !this.#tried.has(setting) && isFillable(setting));
    const askedFor = unset.filter((setting) => isNamedIn(complaint, setting));
    const rejected = [...this.#tried]
      .filter(
        ([setting, values]) =>
          isNamedIn(complaint, setting) || complaint.includes(String(values.at(-1))) || isMeantBy(complaint, setting),
      )
      .map(([setting]) => setting);

    const isRejection =
      rejected.length > 0 && (stage === "load" || (REJECTS.test(complaint) && !/missing/i.test(complaint)));
    // A channel has dozens of texts that only tune it, so it never gets them all.
    if (askedFor.length > 0 || (stage === "jobs" && !isRejection)) {
      this.#choose([
        ...askedFor,
        ...unset.filter(({ path }) => IDENTITY.test(wordsOf(path.at(-1) ?? "").join(" ")) && !isDefault(path)),
      ]);
    } else if (isRejection) {
      for (const setting of rejected) this.#advance(setting);
    } else if (stage === "load" && this.#tried.size > 0) {
      for (const setting of this.#tried.keys()) if (kindOf(setting) !== "other") this.#advance(setting);
    } else {
      // A user who gave a key has set the plugin up, so only a tool that is missing altogether calls for more.
      const rest = unset.filter((setting) => !isDefault(setting.path) && kindOf(setting) !== "other");
      if (this.#start.hasOwnAccess && stage === "calls") return;
      this.#unasked.push(...rest.filter((setting) => kindOf(setting) === "text"));
      this.#choose(rest);
    }
  }

  #choose(settings: OpenSetting[]): void {
    const siblings = this.#open.filter(
      ({ need, part, path }) =>
        need === "with-siblings" &&
        settings.some(
          (chosen) => chosen.part === part && path.slice(0, -1).every((step, index) => chosen.path[index] === step),
        ),
    );
    for (const setting of new Set([...settings, ...siblings])) if (!this.#tried.has(setting)) this.#advance(setting);
  }

  #advance(setting: OpenSetting): void {
    const tried = this.#tried.get(setting) ?? [];
    const values = valuesFor(setting, { ...this.#start, complaints: this.#complaints });
    // A plugin that refuses a made-up address may well have a default of its own.
    if (setting.need === "optional") values.splice(kindOf(setting) === "key" ? values.length : 1, 0, undefined);
    const index = values.findIndex((value) => !tried.some((earlier) => isDeepStrictEqual(earlier, value)));
    if (index !== -1) this.#tried.set(setting, [...tried, values[index]]);
  }

  #variable(name: string): OpenSetting {
    const known = this.#open.find(({ part, path }) => part === "env" && path[0] === name);
    const texts = { placeholder: "", help: "" };
    const added: OpenSetting = {
      part: "env",
      path: [name],
      schema: { type: "string" },
      need: "optional",
      isSecret: isKeyName(name),
      ...texts,
    };
    if (!known) this.#open.push(added);
    return known ?? added;
  }

  #propose(withAnyKey: boolean): Proposal {
    const parts = [...this.#tried].flatMap<JsonObject>(([{ part, path }, values]) =>
      values.at(-1) === undefined ? [] : nested([part, ...path], values.at(-1)),
    );
    const guessed = this.#start.guesses?.settings ?? {};
    const files = this.#start.guesses?.files ?? [];
    if (files.length > 0) parts.push({ files });
    if (files.length > 0 || Object.keys(guessed).length > 0)
      parts.push({ pluginConfig: guessed, errorsBeforeGuesses: this.#errorsBeforeGuesses });
    const anyKey = withAnyKey ? keyFor("variable", "") : undefined;
    return parts.reduce(merge, { pluginConfig: {}, hostConfig: {}, env: {}, anyKey }) as unknown as Proposal;
  }

  /** Among equals the earlier stays, unless the later needs nothing made up and ends in the same way. */
  #winsTie(trial: SettingsTrial, best: SettingsTrial): boolean {
    if (this.proposal.errorsBeforeGuesses || this.#spares) return false;
    if (!trial.plugin.madeUp) return isDeepStrictEqual(errorsOf(trial), errorsOf(best));
    // Settings that excuse nothing any more let a missing tool be named.
    return !trial.plugin.failure && troubleIn(best, this.#start.code)?.stage === "registration";
  }
}

function leadOf(trial: SettingsTrial, best: SettingsTrial): number {
  const theirs = progressOf(best);
  const differences = progressOf(trial).map((amount, index) => amount - (theirs[index] ?? 0));
  return differences.find((difference) => difference !== 0) ?? 0;
}

function errorsOf({ plugin }: SettingsTrial): unknown {
  return [plugin.failure?.detail, plugin.registration?.factories.map(({ error }) => error)];
}

/** The address of the plugin's service, where it has none of its own. */
function isServiceAddress(setting: OpenSetting): boolean {
  const name = setting.path.at(-1) ?? "";
  // A channel's webhook is where it listens itself.
  const isOwn = NOT_THE_SERVICE.test(name) || (setting.path[0] === "channels" && /^webhook/i.test(name));
  return kindOf(setting) === "address" && !isOwn && !HAS_OWN_DEFAULT.test(setting.help);
}

/**
 * Where one section holds a key and an address, those are the service's. An address in a section with no key is then of
 * some other feature, which a plugin may switch on as soon as that section exists.
 */
function isOfAnotherFeature(address: OpenSetting, open: OpenSetting[]): boolean {
  const sectionOf = ({ part, path }: OpenSetting): string => JSON.stringify([part, path.slice(0, -1)]);
  const keyed = new Set(open.filter((setting) => kindOf(setting) === "key").map(sectionOf));
  return (
    address.path.length > 1 &&
    !keyed.has(sectionOf(address)) &&
    open.some((setting) => kindOf(setting) === "address" && keyed.has(sectionOf(setting)))
  );
}

/** Switches, lists and numbers that are no id stay at their defaults, and no program is named. */
function isFillable(setting: OpenSetting): boolean {
  const kind = kindOf(setting);
  const isId = wordsOf(setting.path.at(-1) ?? "").at(-1) === "id";
  return kind === "other" ? isId || Array.isArray(setting.schema.enum) : kind !== "program";
}

/** Such as `defaultProjectId`, which a plugin can do without and may check against a list. */
function isDefault(path: string[]): boolean {
  return wordsOf(path.at(-1) ?? "")[0] === "default";
}

function isNamedIn(text: string, { path }: OpenSetting): boolean {
  return ` ${wordsOf(text).join(" ")} `.includes(` ${wordsOf(path.at(-1) ?? "").join(" ")} `);
}

function isMeantBy(text: string, setting: OpenSetting): boolean {
  const kind = kindOf(setting);
  return (
    (kind === "key" && /\b(key|token|secret|credential)/i.test(text)) ||
    (kind === "address" && /\b(url|host|endpoint|address)/i.test(text))
  );
}
