import { z } from "zod";
import { toolFacts } from "../rules/account.ts";
import { stageNames, verdicts } from "../rules/finding.ts";
import { protections } from "../evidence/denial.ts";
import { allForms } from "../evidence/forms.ts";

// Later releases may add fields, so only those of the first release are required, and unknown ones are kept.

const code = z.string().describe("Names a section of docs/findings.md. Later releases add codes");
const form = z.enum(allForms);
const verdict = z.enum(verdicts);
const stages = z
  .record(z.enum(stageNames), z.boolean().nullable())
  .describe("How far a call got; null is a stage that was not observed");
const location = z.looseObject({
  file: z.string().describe("Relative to the project, with /"),
  line: z.int().positive().optional(),
});

const handlerName = { kind: z.string().describe("Such as hook, command, channel or provider"), name: z.string() };

const finding = z.looseObject({
  code,
  severity: z.enum(["error", "warning"]),
  tool: z.string().optional().describe("Absent if it concerns a handler, or the whole plugin"),
  handler: z.looseObject(handlerName).optional(),
  args: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("The particulars that the message is made from. With a doubt among them, it is a warning"),
  message: z.string(),
  changes: z.array(z.string()).optional().describe("For tool-changed, the lines of a diff"),
  fix: z.string(),
  stages: stages.optional(),
  forms: z.array(form).optional().describe("The forms in which it occurs"),
  parameters: z.array(z.string()).optional().describe("For parameter-unread, those that no call read"),
  location: location.optional(),
  known: z.boolean().optional().describe("The baseline has it too, so it fails nothing"),
});

const body = z.string().describe("A long one is cut, and ends with its length");
const exchange = z.looseObject({
  method: z.string(),
  url: z.string(),
  headers: z.string().describe("As lines of name and value, with credentials redacted"),
  body,
  carries: z.array(z.string()).describe("The arguments whose values were in it"),
  answer: z
    .looseObject({
      status: z.int(),
      contentType: z.string(),
      body,
      standIn: z.boolean().optional(),
      isMock: z.boolean().optional(),
      reads: z.array(z.string()).optional().describe("The fields of the stand-in's answer that the tool read"),
    })
    .optional(),
});

const call = z.looseObject({
  callId: z.string(),
  label: z.string().optional().describe("What sets it apart from its tool's other calls, or the title of its test"),
  action: z.string().optional().describe("The arguments that chose what the tool did"),
  experiment: z.boolean().optional().describe("It earns its tool no verdict"),
  agent: z.string(),
  form,
  verdict,
  stages,
  arguments: z.unknown().describe("With secrets redacted"),
  unread: z.array(z.string()).optional().describe("The arguments that the tool did not look at"),
  result: z.string().optional().describe("The start of what the model got"),
  shape: z.unknown().optional().describe("The result's fields, and the made-up values that show in them"),
  requests: z.array(exchange).optional(),
  audit: z
    .looseObject({ id: z.int(), eventType: z.string(), outcome: z.string(), error: z.string().optional() })
    .optional()
    .describe("Its row in the audit log"),
  durationMs: z.number().optional(),
  note: z.string().optional(),
});

const request = z.looseObject({
  method: z.string(),
  url: z.string().describe("With secrets redacted"),
  carries: z.array(z.string()).describe("The arguments whose values were in the request"),
});

const tool = z.looseObject({
  name: z.string(),
  offeredAs: z.string().optional().describe("For a tool of an MCP server, the name that the host gives it"),
  verdict,
  description: z.string().optional(),
  schema: z.unknown().optional().describe("Of its parameters, as it was registered"),
  offeredSchema: z.unknown().optional().describe("Present if the host showed the model another"),
  hints: z.record(z.string(), z.unknown()).optional().describe("What else it tells its host"),
  note: z.string().optional().describe("Why it was refused or unprobed"),
  skipped: z.boolean().optional(),
  awaitsSettings: z.boolean().optional().describe("It is offered only with settings that were not given"),
  dispatchedIn: z.array(form).optional(),
  missingForms: z.array(form).optional().describe("It was dispatched, but not in these forms of the run"),
  standIn: z.boolean().optional().describe("Its verdict rests on made-up settings or on the stand-in's answers"),
  requests: z.array(request).optional().describe("The first distinct HTTP requests of all its calls"),
  weakProof: z
    .boolean()
    .optional()
    .describe("It was dispatched with arguments, which showed in neither a result nor a request"),
  unaudited: z.boolean().optional().describe("It was dispatched through an app that has no audit"),
  disagreement: z.string().optional().describe("How the witnesses of a call disagreed, which is a problem of the run"),
  facts: toolFacts.optional().describe("What its calls showed, from which a merge judges it anew"),
  calls: z.array(call).optional().describe("Its first 200 calls, and the first of each verdict in each form"),
});

const handler = z.looseObject({
  ...handlerName,
  verdict,
  note: z.string().optional().describe("Why it was refused or unprobed"),
  skipped: z.boolean().optional(),
  standIn: z.boolean().optional().describe("It ran on made-up settings"),
  answers: z.array(z.string()).optional().describe("The names of the fields that it returned"),
  routes: z.array(z.string()).optional().describe("The method and address of its requests"),
  needsProbe: z.boolean().optional().describe("The suite's settings want a probe for it"),
});

const plugin = z.looseObject({
  id: z.string(),
  kind: z.literal("mcp").optional().describe("It is an MCP server"),
  tools: z.array(tool),
  handlers: z.array(handler).optional().describe("All that it registers or declares beside its tools"),
  findings: z.array(finding),
  madeUp: z
    .looseObject({
      pluginConfig: z.array(z.string()),
      hostConfig: z.array(z.string()),
      env: z.array(z.string()),
      files: z.array(z.string()).optional(),
    })
    .optional()
    .describe("The names of the settings, as dotted paths, and of the variables and key files that the kit made up"),
  log: z.array(z.string()).optional().describe("The host's log lines that name the plugin"),
});

const agent = z.looseObject({
  id: z.string(),
  untried: z.array(z.string()).optional().describe("Rules that concern it, and that the run could not apply"),
  coreTools: z.array(z.string()).optional().describe("The host's own tools that it is offered. None is called"),
  tools: z.array(
    z.looseObject({
      plugin: z.string(),
      tool: z.string(),
      callable: z.boolean(),
      hiddenBy: z.string().optional().describe("The rule that hides the tool from this agent"),
    }),
  ),
});

const run = z.looseObject({
  host: z.looseObject({ name: z.string(), version: z.string() }),
  forms: z.array(form).optional(),
  answeredBy: z.string().optional().describe("Present if it was not the stand-in alone that answered requests"),
  checked: z.boolean().optional().describe("False where the kit could not run on this release; it then has no plugins"),
  driftChecked: z.boolean().optional().describe("False where plugins ran as installed, with no tap"),
  confinement: z
    .looseObject({
      method: z.string().describe("landlock, sandbox-exec or none"),
      abi: z.int().optional().describe("The version of Landlock's interface"),
      enforced: z.array(z.string()).describe(`What the run's own trial saw refused, of: ${protections.join(", ")}`),
    })
    .optional()
    .describe("Absent where the kit started no host. In a merge, the weakest of the parts"),
  plugins: z.array(plugin),
  cutShort: z
    .array(z.string())
    .optional()
    .describe("The plugins of which a probe may never have got to run, so that coverage is not judged"),
  caveats: z
    .array(z.string())
    .optional()
    .describe("Where the run falls short of an operator's installation, or the host repeated its hooks"),
  unchecked: z.array(z.string()).optional().describe("Those of the caveats that fail --strict"),
  agents: z.array(agent).optional().describe("Which tools each agent of an operator's config can really call"),
});

const regression = z.looseObject({
  plugin: z.string(),
  tool: z
    .string()
    .optional()
    .describe("A tool's name, or a handler's kind and name. Absent if it concerns the whole plugin"),
  code: code.optional().describe("Present if it is a finding; otherwise a verdict got worse, or something vanished"),
  message: z.string(),
});

const comparison = z.looseObject({
  against: z.string().optional().describe("The release of the baseline's run; absent if the baseline has no run"),
  regressions: z.array(regression).describe("What got worse"),
});

const part = z.looseObject({
  projects: z.array(z.string()).describe("The Playwright projects that ran"),
  shard: z.looseObject({ current: z.int(), total: z.int() }).optional(),
  strictParameters: z.boolean().optional().describe("In the merge, a parameter that no part read is an error"),
  suite: z
    .looseObject({
      projects: z.array(z.looseObject({ name: z.string(), plugins: z.array(z.string()), form: form.optional() })),
      plugins: z.array(z.looseObject({ id: z.string(), tools: z.array(z.string()), host: z.string().optional() })),
    })
    .describe("The whole of which this is a part"),
});

export const reportSchema = z.looseObject({
  schemaVersion: z.literal(1),
  ok: z.boolean(),
  command: z.string().optional().describe("check or drift; absent for a suite and a merge"),
  complete: z.boolean().describe("False for a run that was interrupted, or filtered by file or title"),
  runs: z.array(run).describe("One for each release, in the order given"),
  problems: z.array(z.string()).optional().describe("What went wrong that is no plugin's fault"),
  part: part.optional().describe("Present for a --project or --shard run"),
  commit: z.string().optional().describe("The git commit that was checked out"),
  project: z.string().optional().describe("The folder from which findings' files are given, within its git repository"),
  strict: z.boolean().optional().describe("A tool also fails unless it was dispatched in every form, with no stand-in"),
  baseline: z
    .looseObject({
      commit: z.string().optional(),
      runs: z.array(comparison).describe("One for each of the report's runs"),
    })
    .optional()
    .describe("Present if ok says only whether anything got worse than in an earlier report"),
});

export type Report = z.output<typeof reportSchema>;
export type RunReport = z.output<typeof run>;
export type PluginReport = z.output<typeof plugin>;
export type ToolReport = z.output<typeof tool>;
export type HandlerReport = z.output<typeof handler>;
export type CallReport = z.output<typeof call>;
export type ExchangeReport = z.output<typeof exchange>;
export type FindingReport = z.output<typeof finding>;
export type Part = z.output<typeof part>;
export type AgentReport = z.output<typeof agent>;
export type Regression = z.output<typeof regression>;
