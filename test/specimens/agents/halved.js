import { say, serve, tool } from "./serve.js";

serve([tool("preview", { run: () => say("Caught a 🐟".slice(0, 10)) })]);
