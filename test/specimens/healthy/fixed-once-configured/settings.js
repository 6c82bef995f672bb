export default { pluginConfig: { "fixed-once-configured": { account: "test" } } };
