// The recorder plugin. It runs inside the gateway, and is bundled into a folder that the host can install alone.
import { json } from "node:stream/consumers";
import { runIdIn } from "../../../audit/run-mark.ts";
import { messageOf } from "../../../system/errors.ts";
import { TAP } from "../../../tap/node/events.ts";
import { describeGateway, settingsLacking } from "./description.ts";
import { agentNameIn, agentsIn, type HostApi, type TurnContext } from "./host-api.ts";
import { holdings, useRuntime } from "./providers.ts";
import {
  CONTROL_TOOL,
  type ControlAnswer,
  PROTOCOL,
  RECORDER_ID,
  RECORDER_PATH,
  type RecorderActions,
  type RecorderConfig,
} from "./protocol.ts";
import { Recording } from "./recording.ts";
import { readIn, writeIn } from "../../../system/workspace.ts";

/** A hook that blocks a call ends the chain, so the recorder goes first. */
const FIRST = { priority: 1_000_000 };

export default {
  id: RECORDER_ID,
  name: "dispatch-probe recorder",
  register(api: HostApi): void {
    const recording = recordingFor(api.pluginConfig);
    api.on("before_tool_call", (event, context) => recording.hook("before", event, context, api), FIRST);
    api.on("after_tool_call", (event, context) => recording.hook("after", event, context, api), FIRST);
    api.registerTool((context) => (runIdIn(context.sessionKey) ? controlTool(api, context) : null), {
      name: CONTROL_TOOL,
    });
    api.registerHttpRoute({
      path: RECORDER_PATH,
      auth: "gateway",
      async handler(request, response) {
        try {
          const asked = (await json(request)) as { action: keyof RecorderActions };
          response.end(JSON.stringify(await answer(asked, actionsOf(recording, api))));
        } catch (error) {
          response.writeHead(400).end(messageOf(error));
        }
        return true;
      },
    });
  },
};

/** The host imports and registers a plugin several times in one process, and all of those must share one queue. */
function recordingFor({
  isOwned,
  databaseUrl = process.env.DISPATCH_PROBE_DATABASE_URL,
}: RecorderConfig = {}): Recording {
  const url = isOwned ? undefined : databaseUrl;
  if (!isOwned && !url) throw new Error("The recorder needs its databaseUrl setting, or DISPATCH_PROBE_DATABASE_URL.");
  const shared = globalThis as Record<symbol, Recording | undefined>;
  const key = Symbol.for(`${RECORDER_ID} ${PROTOCOL} ${url}`);
  return (shared[key] ??= new Recording(url));
}

function actionsOf(recording: Recording, api: HostApi): RecorderActions {
  const workspace = api.pluginConfig?.workspace;
  return {
    describe: () => describeGateway(api),
    compare: ({ pluginConfig }) => ({ lacking: settingsLacking(api, pluginConfig) }),
    begin: (request) => recording.begin(request.runId, request),
    compareCopies: ({ instance }) => Reflect.get(globalThis, Symbol.for(TAP)).compareCopies(instance),
    holdings: () => ({ held: holdings() }),
    useRuntime: (request) => useRuntime(api, request),
    flush: ({ runId }) => recording.flush(runId),
    read: async ({ path }) => ({ text: await readIn(workspace, path) }),
    write: ({ path, text }) => writeIn(workspace, path, text),
  };
}

async function answer(request: { action: keyof RecorderActions }, actions: RecorderActions): Promise<object> {
  if (!Object.hasOwn(actions, request.action))
    throw new Error("This recorder does not know that action. Install the one that comes with your dispatch-probe.");
  return (await actions[request.action](request as never)) ?? {};
}

function controlTool(api: HostApi, context: TurnContext): object {
  const { config } = context;
  return {
    name: CONTROL_TOOL,
    label: "dispatch-probe control",
    description: "Echoes its argument, with the config revision and the agents that this turn knows.",
    parameters: { type: "object", properties: { echo: { type: "string" } }, required: ["echo"] },
    async execute(_callId: string, { echo }: { echo: string }) {
      const revisions = [api.pluginConfig?.revision, config?.plugins?.entries?.[RECORDER_ID]?.config?.revision];
      const details: ControlAnswer = { echo, revisions, agents: agentsIn(config), agentName: agentNameIn(context) };
      return { content: [{ type: "text", text: JSON.stringify(details) }], details };
    },
  };
}
