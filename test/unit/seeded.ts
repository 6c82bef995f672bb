/** The same cases in every run. To search further: `PROPERTY_SEED=2 PROPERTY_SCALE=50 npm run test:unit`. */
export const seeded = (numRuns: number) => ({
  seed: Number(process.env.PROPERTY_SEED ?? 1),
  numRuns: numRuns * Number(process.env.PROPERTY_SCALE ?? 1),
});
