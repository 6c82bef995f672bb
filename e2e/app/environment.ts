/** Where the parts of the example listen, and its two secrets. The kit keeps the values of such variables out of its reports. */
const defaults = {
  APP_URL: "http://127.0.0.1:18430",
  APP_TOKEN: "example-token-5c1f09d2b7",
  HELPDESK_URL: "http://127.0.0.1:18431",
  HELPDESK_KEY: "example-key-8e47a3c6f1",
  DISPATCH_PROBE_MODEL_URL: "http://127.0.0.1:18432",
};

for (const [name, value] of Object.entries(defaults)) process.env[name] ??= value;

export const env = process.env as typeof defaults;
