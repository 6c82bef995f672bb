// The recorder plugin. It runs inside the gateway, and is bundled into a folder that the host can install alone.
import { json } from "node:stream/consumers";
import { runIdIn } from "../../../audit/run-mark.ts";
import { messageOf } from "../../../system/errors.ts";
import { TAP } from "../../../tap/node/events.ts";
import { describeGateway, settingsLacking } from "./description.ts";
import { agentNameIn, agentsIn, type HostApi, type TurnContext } from "./host-api.ts";
import { toDatabase, toKit } from "./outlet.ts";
import {
  CONTROL_TOOL,
  type ControlAnswer,
  PROTOCOL,
  RECORDER_ID,
  RECORDER_PATH,
  type RecorderAnswers,
  type RecorderConfig,
  type RecorderRequest,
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
          response.end(JSON.stringify(await answer((await json(request)) as RecorderRequest, recording, api)));
        } catch (error) {
          response.writeHead(400).end(messageOf(error));
        }
        return true;
      },
    });
  },
};

/** The host imports and registers a plugin several times in one process, and all of those must share one queue. */
function recordingFor({ kitAddress, databaseUrl }: RecorderConfig = {}): Recording {
  const place = kitAddress ?? databaseUrl ?? process.env.DISPATCH_PROBE_DATABASE_URL;
  if (!place) throw new Error("The recorder needs its databaseUrl setting, or DISPATCH_PROBE_DATABASE_URL.");
  const shared = globalThis as Record<symbol, Recording | undefined>;
  const key = Symbol.for(`${RECORDER_ID} ${PROTOCOL} ${place}`);
  return (shared[key] ??= new Recording(kitAddress ? toKit(place) : toDatabase(place), !kitAddress));
}

async function answer(
  request: RecorderRequest,
  recording: Recording,
  api: HostApi,
): Promise<RecorderAnswers[keyof RecorderAnswers]> {
  const workspace = api.pluginConfig?.workspace;
  switch (request.action) {
    case "describe":
      return describeGateway(api);
    case "compare":
      return { lacking: settingsLacking(api, request.pluginConfig) };
    case "begin":
      recording.begin(request.runId, request);
      return {};
    case "compareCopies": {
      const tap = Reflect.get(globalThis, Symbol.for(TAP)) as { compareCopies(instance: string): Promise<void> };
      await tap.compareCopies(request.instance);
      return {};
    }
    case "flush":
      return { error: await recording.flush(request.runId) };
    case "read":
      return { text: await readIn(workspace, request.path) };
    case "write":
      await writeIn(workspace, request.path, request.text);
      return {};
    default:
      throw new Error("This recorder does not know that action. Install the one that comes with your dispatch-probe.");
  }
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
