import example from "../../e2e/app/dispatch-probe.config.ts";

export default { ...example, plugins: ["../../plugins/pinchy-context"], agents: { support: {} } };
