const faulty = {
  whose: "broken state-shared",
  slow: "broken state-shared",
  unit: "dispatched (choice-refused)",
  diary: "broken tool-crashed",
  station_add: "dispatched",
  station_get: "refused (round-trip-failed)",
  pin_add: "dispatched",
  pin_update: "dispatched (round-trip-failed)",
  pin_get: "dispatched",
  order: "dispatched (failure-hidden)",
  refund: "broken bad-request",
  price: "dispatched (bad-request)",
  tag: "broken bad-request",
  history: "dispatched (result-cut)",
  map: "broken bad-result",
};

/** What `check --openapi` says of test/specimens/gate. */
export const expected = {
  "fixed-second-call": Object.fromEntries(Object.keys(faulty).map((name) => [`fixed_${name}`, "dispatched"])),
  "second-call": faulty,
};
