import { defineConfig } from "vitest/config";

export default defineConfig({ test: { include: ["test/reworded/*.test.ts"], testTimeout: 900_000 } });
