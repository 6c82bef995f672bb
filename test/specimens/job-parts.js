/** A provider of web search or web fetch. */
export const web = (id, execute) => ({
  id,
  label: id,
  hint: id,
  requiresCredential: false,
  envVars: [],
  placeholder: "",
  signupUrl: "https://service.invalid",
  credentialPath: "",
  getCredentialValue: () => undefined,
  setCredentialValue() {},
  createTool: () => ({ description: id, parameters: { type: "object", properties: {} }, execute }),
});

export const channel = (id, parts) => ({
  id,
  meta: { id, label: id, selectionLabel: id, docsPath: `/channels/${id}`, blurb: id },
  capabilities: { chatTypes: ["direct"] },
  config: { listAccountIds: () => ["default"], resolveAccount: () => ({ accountId: "default" }) },
  ...parts,
});

export const inbox = async (id) => (await (await fetch(`https://service.invalid/${id}/inbox`)).json()).messages;

export const untilAborted = (signal) => new Promise((resolve) => signal.addEventListener("abort", resolve));
