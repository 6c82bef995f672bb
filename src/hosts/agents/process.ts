import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { Form } from "../../evidence/forms.ts";
import type { NativeCall } from "../../model/agent-api.ts";
import { writeWhole } from "../../system/files.ts";
import { listen, type RunningServer } from "../../system/http.ts";
import { eachLine } from "../../system/lines.ts";
import { type StartedProcess, startProcess } from "../../system/processes.ts";
import { isObject, jsonIn } from "../../system/values.ts";
import { waitUntil } from "../../system/waiting.ts";
import type { SessionPlan } from "../session.ts";
import type { InstalledAgent } from "./install.ts";
import { type LaunchPlan, PATIENCE_MS, type Talk } from "./recipe.ts";

/**
 * One run of an agent, and the address that it takes for its model's. An agent takes seconds to start, so it is given
 * one prompt, and between the kit's turns its latest request waits for an answer.
 */
export class AgentProcess implements Talk {
  readonly form: Form;
  request: Talk["request"] = { tools: [], results: new Map(), text: "" };
  /** Whether each call has failed, as the agent's own output tells. */
  readonly endings = new Map<string, boolean>();
  process!: StartedProcess;
  readonly #agent: InstalledAgent;
  #model!: RunningServer;
  #answer: ((response: Response) => void) | undefined;

  constructor(agent: InstalledAgent, form: Form) {
    this.#agent = agent;
    this.form = form;
  }

  /** `addresses` are those of the servers' proxies. */
  async start({ run, folder }: SessionPlan, servers: LaunchPlan["servers"], addresses: string[]): Promise<void> {
    const { recipe, label, program, location } = this.#agent;
    this.#model = await listen({ fetch: (request) => this.#serve(request) });
    const { args, env, files } = recipe.launch({ modelUrl: this.#model.url, form: this.form, servers });
    const own = mkdtempSync(join(folder, "agent-"));
    const [HOME, TMPDIR] = [join(own, "home"), join(own, "tmp")];
    for (const path of [HOME, TMPDIR, run.workspace]) mkdirSync(path, { recursive: true, mode: 0o700 });
    for (const [path, text] of Object.entries(files)) writeWhole(join(HOME, path), text);
    const command = {
      name: label,
      ...(program.endsWith(".js") ? { file: process.execPath, args: [program, ...args] } : { file: program, args }),
      cwd: run.workspace,
      env: { PATH: process.env.PATH, HOME, TMPDIR, NO_COLOR: "1", GIT_CEILING_DIRECTORIES: run.scratch, ...env },
      speaksOnStdio: true,
    };
    const hosts = [new URL(this.#model.url).host, ...addresses];
    this.process = startProcess(run.confinement.confine(command, { reads: [location], hosts, startsByScripts: true }));
    this.process.child.stdin?.on("error", () => undefined).end();
    void eachLine(this.process.child.stdout, (line) => {
      const event = jsonIn(line);
      const ending = isObject(event) ? recipe.endingIn(event) : undefined;
      if (ending) this.endings.set(ending.call, ending.hasFailed);
    });
  }

  async untilAsked(): Promise<void> {
    const isAsked = (): boolean => (this.process.assertRunning(), this.#answer !== undefined);
    await waitUntil(isAsked, { deadlineMs: PATIENCE_MS, intervalMs: 5 });
  }

  async call(calls: NativeCall[]): Promise<void> {
    const { text } = this.request;
    // An agent that has waited too long sends the same request again.
    while (this.request.text === text) {
      this.#answer?.(this.#agent.recipe.api.answer(calls));
      this.#answer = undefined;
      await this.untilAsked();
    }
  }

  async stop(): Promise<void> {
    await this.process.stop();
    await this.#model.stop();
  }

  async #serve(request: Request): Promise<Response> {
    const { api } = this.#agent.recipe;
    const text = await request.text();
    const body = jsonIn(text);
    if (!isObject(body)) return new Response(null, { status: 404 });
    // An agent may cut a result by this count, so it is of the usual size.
    const tokens = Math.ceil(text.length / 4);
    if (/count_?tokens/i.test(request.url)) return Response.json({ input_tokens: tokens, totalTokens: tokens });
    const read = api.read(body);
    // It asks for a title or a summary.
    if (read.tools.length === 0) return api.answer("Scripted calls");
    this.request = { ...read, text };
    return new Promise((resolve) => (this.#answer = resolve));
  }
}
