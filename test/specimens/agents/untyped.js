import { serve, tool } from "./serve.js";

serve([tool("healthy"), tool("untyped", { inputSchema: {} })]);
