name: Tool dispatch

on:
  pull_request:
  schedule:
    - cron: "0 5 * * *"

permissions: { contents: read }

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with: { node-version: 24, cache: npm }
      - uses: actions/cache@v5
        with:
          path: ~/.cache/dispatch-probe
          key: openclaw-${{ hashFiles('package-lock.json') }}
      - run: npm ci
      - run: npx dispatch-probe check --openclaw 2026.9.6 --openclaw latest
      - if: ${{ !cancelled() }}
        run: cat dispatch-report/summary.md >> "$GITHUB_STEP_SUMMARY"
