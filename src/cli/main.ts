#!/usr/bin/env node
// Each command is imported only when it runs, so that help and usage errors come at once.
import { setFlagsFromString } from "node:v8";
import { Command, CommanderError } from "commander";
import { UNCONFINED_VARIABLE } from "../confinement/policy.ts";
import { exitStatus, exitStatusOf, KitError, messageOf, UsageError } from "../system/errors.ts";
import { packageFacts } from "../system/package.ts";
import { assertCanStartHosts } from "../system/platform.ts";
import type { CallFlags } from "./call.ts";
import type { TypedCheckFlags } from "./check-flags.ts";
import type { DriftFlags } from "./drift.ts";
import type { InitFlags } from "./init.ts";
import type { MutateFlags } from "./mutate.ts";
import type { OutputFlags } from "./output.ts";

const PLUGINS = "folders, tarballs or npm specs (default: those in the settings, else this folder or its workspaces)";
const RELEASE = "a version, a tag or an installed folder (default: OPENCLAW_VERSION, else the newest tested)";
const HOST = "the host of MCP servers: openclaw (the default), claude-code, codex, gemini or opencode";
const OPENAPI = "hold requests against this OpenAPI file, and answer them from it; repeat it for more";

// The kit mostly waits for its host, which needs the memory more.
setFlagsFromString("--optimize-for-size");

let chosen: Command | undefined;

const program = new Command("dispatch-probe")
  .description("Boots a real OpenClaw gateway or gptme, and proves that every tool of a plugin reaches its agent.")
  .version(packageFacts.version)
  .exitOverride()
  .hook("preSubcommand", (_program, command) => void (chosen = command))
  .hook("preAction", async (_program, command) => {
    // It runs while the rest of the kit loads.
    if (command.name() === "check") void (await import("../confinement/proof.ts")).beginProof();
    await retireReportOf(command);
    if (startsHosts(command)) assertCanStartHosts();
    if (command.opts().unconfined) process.env[UNCONFINED_VARIABLE] = "1";
  })
  .showHelpAfterError("(--help lists the commands and flags)")
  .addHelpText(
    "after",
    `${examples("check ./my-plugin", "init")}\n\nExit status: 0 nothing wrong, 1 an error finding, 2 wrong usage or settings, 3 the kit could not run.`,
  );

program
  .command("check")
  .summary("call every tool of some plugins, and say what is wrong")
  .description(
    "Calls every tool with made-up arguments and settings, and with a stand-in in place of the network. The kernel keeps the tools from your files and services.",
  )
  .argument("[plugin...]", PLUGINS)
  .option("--openclaw <release>", `${RELEASE}; repeat it to compare releases`, repeated)
  .option(
    "--gptme <release>",
    "a version, latest or a source folder of gptme (default: GPTME_VERSION, else the newest tested); repeat it to compare releases",
    repeated,
  )
  .option("--builtin <names>", "with --gptme, check these tools of gptme's own, separated by commas")
  .option(
    "--forms <list>",
    "all, or some of {openai,ollama}/{direct,tool-search,code-mode} (default: the release's own); for gptme, of markdown, xml and tool (default: all)",
  )
  .option("--mcp <server>", "check the MCP server with this command line or URL; repeat it for more", repeated)
  .option("--mcp-config <file>", "check every server in a file with mcpServers")
  .option("--host <name[@release]>", `${HOST}; repeat it for more, or give all`, repeated)
  .option("--allow-writes", "also call an MCP server's tools that are not marked read-only")
  .option("--openclaw-config <file>", "check this installation's plugins, and show which tools each agent can call")
  .option("--update-snapshot", "write dispatch-probe.snapshot.json, with which every later check here compares")
  .option("--baseline <report>", "fail only on what is worse than in this report.json, or breaks callers")
  .option("--openapi <file>", OPENAPI, repeated)
  .option("--tool <name>", "call only this tool; repeat it for more", repeated)
  .option("--timeout <seconds>", "how long one call may take (default: 30)")
  .option("--strict", "also fail on what did not run, was refused, or was proven only against the stand-in")
  .option("--no-stand-in", "make up no settings, and refuse requests in place of answering them")
  .option("--watch", "keep the host running, and check a plugin again whenever its files change")
  .option("--out <dir>", "where the reports go (default: dispatch-report)")
  .option("--json", "print the report alone on standard output")
  .addHelpText(
    "after",
    examples(
      "check",
      "check --update-snapshot",
      "check --watch",
      "check my-plugin-1.0.0.tgz @acme/openclaw-crm@2",
      "check --openclaw 2026.8.2 --openclaw latest",
      "check --gptme 0.31.0 --gptme 0.35.1 ./my_plugin",
      'check --mcp "node server.js"',
      'check --mcp "node server.js" --host all',
      "check --openclaw-config ~/.openclaw/openclaw.json",
      "check --baseline known-faults.json",
    ),
  )
  .action(async (plugins: string[], typed: TypedCheckFlags) => {
    const flags = (await import("./check-flags.ts")).readCheckFlags(plugins, typed);
    exit(await (await import("./check.ts")).check(plugins, flags));
  });

program
  .command("call")
  .description("make one call and show it in full, on the gateway of a check --watch in this folder if there is one")
  .argument("[tool]", "default: list the tools")
  .argument("[json]", "its arguments (default: made up)")
  .option("--plugin <folder>", "the plugin that has the tool (default: as for check)", repeated)
  .option("--mcp <server>", "the command line or URL of the MCP server that has it", repeated)
  .option("--host <name[@release]>", HOST, repeated)
  .option("--openapi <file>", OPENAPI, repeated)
  .option("--json", "print the call as JSON")
  .addHelpText("after", examples("call", `call forecast '{"city":"Oslo"}'`))
  .action(async (tool: string | undefined, json: string | undefined, flags: CallFlags) =>
    exit(await (await import("./call.ts")).call(tool, json, flags)),
  );

program
  .command("drift")
  .description("compare each manifest's contracts.tools with what the code registers, calling no tool")
  .argument("[plugin...]", PLUGINS)
  .option("--fix", "add missing names to the manifest; none is ever removed")
  .option("--no-stand-in", "make up no settings")
  .option("--openclaw <release>", RELEASE)
  .option("--out <dir>", "where the reports go (default: dispatch-report)")
  .option("--json", "print the report alone on standard output")
  .addHelpText("after", examples("drift", "drift --fix plugins/crm"))
  .action(async (plugins: string[], flags: DriftFlags) =>
    exit(await (await import("./drift.ts")).drift(plugins, flags)),
  );

program
  .command("init")
  .description(
    "write a snapshot, a workflow and a Playwright suite with a probe for each tool, overwriting none of your files",
  )
  .argument("[folder...]", "plugin folders (default: as for check)")
  .option("--mcp <server>", "write the suite for the MCP server with this command line or URL", repeated)
  .option("--host <name>", `${HOST}; repeat it for more, or give all`, repeated)
  .option("--update", "add probes for new tools to the suite, and change nothing that is there")
  .option("--no-install", "do not install @playwright/test if it is missing")
  .addHelpText("after", examples("init && npx playwright test", 'init --mcp "node server.js" --host codex'))
  .action(async (folders: string[], flags: InitFlags) => exit(await (await import("./init.ts")).init(folders, flags)));

program
  .command("mutate")
  .description("put known kinds of bug into staged copies of the plugins, and list those that no probe notices")
  .option("--tool <name...>", "mutate only these tools")
  .option("--config <file>", "the Playwright config (default: the one in this folder)")
  .option("--out <dir>", "where mutation.json goes (default: dispatch-report)")
  .option("--json", "print the report alone on standard output")
  .addHelpText("after", examples("mutate", "mutate --tool crm_find crm_create"))
  .action(async (flags: MutateFlags) => exit(await (await import("./mutate.ts")).mutate(flags)));

program
  .command("coverage")
  .description("merge the reports of --project or --shard runs, and fail on what none of them dispatched")
  .argument("<report...>", "report.json files, or folders that hold them at any depth")
  .option("--out <dir>", "where the merged reports go (default: dispatch-report)")
  .option("--json", "print the report alone on standard output")
  .addHelpText("after", examples("coverage reports/"))
  .action(async (reports: string[], flags: OutputFlags) =>
    exit(await (await import("./coverage.ts")).coverage(reports, flags)),
  );

program
  .command("fake-ollama")
  .description("serve the scripted model alone, on PORT (default: 11434) and HOST (default: loopback)")
  .addHelpText("after", examples("fake-ollama"))
  .action(async () => (await import("./fake-ollama.ts")).fakeOllama());

for (const command of program.commands.filter(startsHosts))
  command.option("--unconfined", "run although this system cannot confine the code, as in a throw-away container");

// A reader that has seen enough, as `head` does, changes neither the report's files nor the exit status.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

try {
  await program.parseAsync().catch(async (error: unknown) => {
    // A command line that does not parse reaches no action.
    if (chosen && error instanceof CommanderError && error.exitCode !== 0) await retireReportOf(chosen);
    throw error;
  });
} catch (error) {
  if (error instanceof CommanderError) {
    exit(error.exitCode === 0 ? exitStatus.ok : exitStatus.usage);
  } else {
    const expected =
      error instanceof UsageError || error instanceof KitError || (error instanceof Error && "syscall" in error);
    console.error(expected ? messageOf(error) : error);
    exit(exitStatusOf(error));
  }
}

async function retireReportOf(command: Command): Promise<void> {
  if (["fake-ollama", "call"].includes(command.name())) return;
  const { retireOldReport } = await import("./old-report.ts");
  retireOldReport(command.name(), command.opts(), process.argv.slice(3));
}

function startsHosts(command: Command): boolean {
  return !["coverage", "fake-ollama"].includes(command.name());
}

function repeated(value: string, earlier: string[] | undefined): string[] {
  return [...(earlier ?? []), value];
}

function exit(status: number): void {
  process.exitCode = status;
}

function examples(...commands: string[]): string {
  return `\nExamples:\n${commands.map((command) => `  npx dispatch-probe ${command}`).join("\n")}`;
}
