export default {
  hostConfig: { plugins: { entries: { "fixed-handlers": { hooks: { allowConversationAccess: true } } } } },
};
