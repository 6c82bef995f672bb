// A warning stands in brackets.
const all = (judgement, ...names) => Object.fromEntries(names.map((name) => [name, judgement]));
const hooks = (...names) => names.map((name) => `hook ${name}`);
const commands = (...names) => names.map((name) => `command ${name}`);

const faulty = {
  "blocks-calls": { "hook before_tool_call": "broken handler-failed" },
  "blocks-turns": all("broken handler-failed (grant-needed)", ...hooks("before_model_resolve", "before_agent_run")),
  "command-exits": { "command exits": "broken host-crashed", "command after-the-exit": "dispatched" },
  dormant: {
    ...all("broken handler-dropped", "hook after_tool_call", "service dormant"),
    "hook llm_output": "dispatched (grant-needed)",
  },
  failing: {
    ...all(
      "broken handler-failed",
      ...hooks("after_tool_call", "tool_result_persist", "gateway_stop"),
      ...commands("bare-string", "tool-shaped", "command-crashes", "command-hangs", "joins-text", "forgot-await"),
      "route /failing/express",
      "route /failing/open",
      "method failing.silent",
      "method failing.crashes",
      "method failing.resultFirst",
      "method failing.bigInt",
      "service start-crashes",
      "service start-hangs",
    ),
    "hook before_prompt_build": "refused (grant-needed) (handler-failed)",
  },
  "failing-jobs": {
    "*": "(handler-dropped)",
    only_in_full: "broken service-not-shared",
    ...all("broken handler-failed", "search crashes", "search bare", "fetch as-tool", "speech mute", "provider dim"),
    ...all("broken handler-failed", "cli crashes", "channel deaf", "channel brief"),
    ...all("broken handler-dropped", "search undeclared", "embedding undeclared", "channel typeless"),
    "context-engine failing-jobs": "broken handler-dropped",
    "search says-no": "refused",
    ...all("unprobed", "channel deaf/receive", "channel brief/receive"),
  },
  "lost-skills": {
    "skill described": "dispatched",
    ...all("broken handler-dropped", "skill undescribed", "skill not-shipped"),
  },
  misplaced: {
    ...all("broken service-not-shared", "from_start", "hook model_call_ended"),
    ...all(
      "broken handler-dropped",
      "hook model_call_started",
      "hook before_message_write",
      "route /cities/:city",
      "route /healthz",
      "method misplaced.late",
      "hook message_received",
      "speech late",
    ),
    "hook before_tool_call": "refused (handler-failed)",
    "command takes-a-city": "broken handler-dropped (handler-failed)",
    "service registrar": "dispatched",
  },
  refused: {
    beside_the_refused: "dispatched",
    ...all(
      "broken handler-dropped",
      ...hooks("before_lunch", "command:new", "after_tool_call", "command:lunch"),
      ...commands("weather:today", "help", "no-handler", "no-description"),
      "route /refused/no-auth",
      "service old-way",
      "method health",
      "cli refused",
    ),
  },
  "started-by-hook": {
    ...all("broken service-not-shared", "never_initialised", "hook after_tool_call"),
    "hook gateway_start": "dispatched",
  },
  "two-copies": {
    ...all("broken service-not-shared", "says_not_running", "crashes_without", "waits_for_ever"),
    ...all("dispatched", "needs_no_service", "service forecasts"),
    "hook agent_turn_prepare": "broken service-not-shared (grant-needed)",
  },
};

const healthy = {
  "adds-to-prompt": {
    ...all("dispatched (grant-needed)", ...hooks("before_prompt_build", "agent_end", "agent_turn_prepare")),
    "hook before_agent_start": "unprobed (handler-dropped)",
  },
  "answers-oddly": {
    ...all(
      "dispatched",
      ...commands("Forecast", "hands-on", "keeps-quiet", "logs-arguments"),
      ...["guarded", "later", "stream", "quiet-stream", "json"].map((name) => `route /odd/${name}`),
      "method odd.responds",
      "method odd.returns",
      "skill folded",
    ),
    ...all(
      "refused",
      "command declines",
      "route /odd/signed",
      "route /odd/passes-on",
      "method odd.wantsCity",
      "method odd.saysNo",
    ),
    ...all("unprobed", "command on-telegram", "skill gated"),
    "service wants-login": "refused (handler-failed)",
  },
  "denies-strangers": {
    known_to_guard: "dispatched",
    "hook before_dispatch": "dispatched",
    unknown_to_guard: "unprobed",
    "hook before_tool_call": "dispatched (handler-failed)",
  },
  "guards-otherwise": all(
    "dispatched (handler-failed)",
    "trusted-tool-policy only-known",
    "agent-tool-result-middleware guards-otherwise",
  ),
  "every-hook": {
    ...all(
      "dispatched",
      ...hooks("gateway_start", "gateway_stop", "message_received", "message_sending", "session_start", "session_end"),
      ...hooks("before_reset", "before_message_write", "after_tool_call", "command:new", "command:reset"),
    ),
    "hook message_sent": "dispatched",
    "hook before_tool_call": "unprobed",
  },
  "every-job": {
    ...all("dispatched", "search loft", "fetch courier", "speech parrot", "embedding compass", "image easel"),
    ...all("dispatched", "provider lamp", "memory every-job", "cli lamps"),
    ...all("dispatched", "provider shelf", "media-understanding ear", "migration mover"),
    "provider bare-shelf": "unprobed",
    ...all("dispatched", "channel pager", "channel pager/send", "channel pager/receive"),
    ...all("unprobed", "runtime-lifecycle tidy", "realtime-voice-provider only-declared"),
  },
  "fixed-handlers": all(
    "dispatched",
    "fixed_forecast",
    ...commands("weather-today", "fixed-bare-string"),
    "service fixed-forecasts",
    "hook before_prompt_build",
  ),
  "shares-well": all("dispatched", "from_global", "remembers", "writes_once", "service refresher"),
};

export const expected = { ...faulty, ...healthy };

/** What a finding on a tool or a handler must say, and its fix. */
export const explained = [
  ["blocks-calls", "before_tool_call", /index\.js:3.*reading 'name'.*known-good tool/, /is there before/],
  ["blocks-turns", "before_model_resolve", /had not settled after/, /--timeout/],
  ["dormant", "after_tool_call", /never imports the plugin/, /"onStartup": true/],
  ["dormant", "llm_output", /grants access/, /plugins\.entries\.dormant\.hooks\.allowConversationAccess/],
  ["failing", "bare-string", /a bare value/, /\{ text: … \}/],
  ["failing", "before_prompt_build", /"context".*Tromsø/, /prependContext/],
  ["failing", "/failing/open", /had given no answer/, /end the response/],
  ["failing-jobs", "brief", /again and again/, /abortSignal/],
  ["failing-jobs", "as-tool", /returned "content"/, /\{ text \}/],
  ["failing-jobs", "failing-jobs", /degraded to "legacy"/, /transcriptSemantics/],
  ["lost-skills", "undescribed", /description is required/, /a name and a description/],
  ["misplaced", "from_start", /only as it starts/, /in register\(\) itself/],
  ["misplaced", "model_call_started", /registrationMode is "full"/, /whatever api\.registrationMode/],
  ["misplaced", "takes-a-city", /with arguments/, /acceptsArgs: true/],
  ["refused", "after_tool_call", /typed hook runner only/, /api\.on\("after_tool_call"/],
  ["refused", "command:new", /unknown typed hook/, /api\.registerHook\("command:new"/],
  ["refused", "weather:today", /must start with a letter/, /only letters/],
  ["two-copies", "says_not_running", /not running.*probe-city: sunny/, /globalThis/],
];
