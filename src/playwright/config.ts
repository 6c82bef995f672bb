import { basename, dirname } from "node:path";
import type { PlaywrightTestConfig, Project } from "@playwright/test";
import { formsMeantFor } from "../hosts/choice.ts";
import type { Host } from "../hosts/host.ts";
import { defaultHost, hosts } from "../hosts/index.ts";
import type { Form } from "../evidence/forms.ts";
import { readEnvironment } from "../settings/environment.ts";
import { builtFile } from "../system/package.ts";
import { unique } from "../system/values.ts";
import type { ProbeOptions } from "./fixtures.ts";
import { ROUND_VARIABLE } from "./protocol.ts";
import type { Claim } from "./selection.ts";
import { assertPlaywrightFits } from "./version.ts";
import { configFolder } from "./unfinished.ts";

/** A Playwright project that says what it answers for and what it needs. */
export interface ProbeProject extends Project<ProbeOptions> {
  name: string;
  /** A project for gptme is repeated in each of its three formats. Default: the host of its plugins, in its first form. */
  host?: "openclaw" | "gptme" | "claude-code" | "codex" | "gemini" | "opencode";
  /** The ids of the plugins whose tools it must dispatch. Default: all. */
  plugins?: string[];
  /** The services of the settings that it needs. Default: all. */
  services?: string[];
  /** Its gateway serves OpenClaw's chat page. The page picks the model, so the project is not repeated in each form. */
  chatPage?: boolean;
}

export interface ProbeConfig extends Omit<PlaywrightTestConfig<ProbeOptions>, "projects"> {
  projects: ProbeProject[];
  /** The file whose test is `checkCoverage`. Default: `e2e/coverage.spec.ts`. */
  coverageSpec?: string;
}

const COVERAGE = "coverage";

/**
 * Adds the gateway's start and the coverage project to a Playwright config.
 *
 * @example
 * export default withDispatchProbe({ projects: [{ name: "crm", testDir: "e2e/crm", plugins: ["crm"] }] });
 */
export function withDispatchProbe({
  projects,
  coverageSpec = "e2e/coverage.spec.ts",
  ...config
}: ProbeConfig): PlaywrightTestConfig<ProbeOptions> {
  assertPlaywrightFits();
  const teardowns = unique(projects.flatMap(({ teardown }) => teardown ?? []));
  const isTeardown = ({ name }: ProbeProject): boolean => teardowns.includes(name);
  const isSetup = ({ name, plugins }: ProbeProject): boolean =>
    !plugins && projects.some(({ dependencies }) => dependencies?.includes(name));
  const ignoredBy = ({ testIgnore }: Project): (string | RegExp)[] =>
    [testIgnore ?? config.testIgnore ?? [], `**/${coverageSpec.replace(/^\.\//, "")}`].flat();
  const ownTeardowns = projects.filter(isTeardown).map((project) => ({ ...project, testIgnore: ignoredBy(project) }));
  // Form by form, so that the gateway switches its surface as seldom as it can.
  const suitesOn = (host: Host): Project<ProbeOptions>[] =>
    chosenForms(host).flatMap((form, index) =>
      projects
        .filter((project) => (hosts.find(({ name }) => name === project.host) ?? defaultHost) === host)
        .filter((project) => !isTeardown(project))
        .filter((project) => index === 0 || !(project.chatPage || isSetup(project)))
        .map(({ host: hostName, plugins, services, chatPage, ...project }): Project<ProbeOptions> => ({
          ...project,
          name: index === 0 ? project.name : `${project.name} ${form}`,
          use: form && !chatPage ? { ...project.use, form } : project.use,
          testIgnore: ignoredBy(project),
          metadata: {
            ...project.metadata,
            dispatchProbe: {
              host: hostName,
              plugins,
              services,
              chatPage,
              isSetup: isSetup({ name: project.name, plugins }),
              onRequest: project.default === false,
            } satisfies Claim,
          },
        })),
    );
  // `mutate` has a gateway already, and judges coverage itself. A second worker starts up while the first takes turns.
  if (process.env[ROUND_VARIABLE])
    return {
      workers: 2,
      ...config,
      projects: [...suitesOn(defaultHost), ...ownTeardowns],
    };
  return {
    ...config,
    ...withReporter(config.reporter),
    globalSetup: [config.globalSetup ?? [], builtFile("playwright/global-setup.js")].flat(),
    projects: [
      ...hosts.flatMap(suitesOn).map(followedByCoverage),
      ...teardowns.map((teardown) => ({ name: carrierOf(teardown), testMatch: [], teardown })),
      ...ownTeardowns,
      {
        name: COVERAGE,
        testDir: dirname(coverageSpec),
        testMatch: basename(coverageSpec),
        testIgnore: [],
        grep: /(?:)/,
        grepInvert: [],
        retries: 0,
        repeatEach: 1,
      },
    ],
  };
}

/**
 * A teardown project runs last, after failures too, and whichever projects were picked. A project can have only one, and
 * Playwright never runs a chain of them. So its own goes to an empty project that it depends on.
 */
function followedByCoverage(suite: Project<ProbeOptions>): Project<ProbeOptions> {
  const { teardown, dependencies = [] } = suite;
  return { ...suite, teardown: COVERAGE, ...(teardown && { dependencies: [...dependencies, carrierOf(teardown)] }) };
}

/** `--reporter` replaces the config's reporters, but not the one in this variable. */
function withReporter(given: ProbeConfig["reporter"]): Pick<ProbeConfig, "reporter"> {
  const own = builtFile("playwright/reporter.js");
  const { PW_TEST_REPORTER = own, TEST_WORKER_INDEX, CI } = process.env;
  if (PW_TEST_REPORTER !== own) {
    const others = given ?? (CI ? "dot" : "list");
    return { reporter: [...(typeof others === "string" ? [[others] as const] : others), [own]] };
  }
  // A Playwright that a test starts has no part in this run.
  if (TEST_WORKER_INDEX) delete process.env.PW_TEST_REPORTER;
  else process.env.PW_TEST_REPORTER = own;
  return {};
}

function carrierOf(teardown: string): string {
  return `before ${teardown}`;
}

function chosenForms(host: Host): (Form | undefined)[] {
  try {
    const environment = readEnvironment(configFolder());
    const DISPATCH_PROBE_FORMS = formsMeantFor(host, environment.DISPATCH_PROBE_FORMS);
    return host.chosenForms?.({ ...environment, DISPATCH_PROBE_FORMS }) ?? [undefined];
  } catch {
    // The global setup meets the same wrong setting, and can report it with no stack trace.
    return [undefined];
  }
}
