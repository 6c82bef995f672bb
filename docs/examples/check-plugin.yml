name: Tool dispatch on two releases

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
      - id: latest
        name: Look up the latest release, since a cache is saved only under a new key
        run: |
          version=$(npm view openclaw@latest version)
          echo "version=$version" >> "$GITHUB_OUTPUT"
      - uses: actions/cache@v5
        with:
          path: ~/.cache/dispatch-probe
          key: openclaw-${{ steps.latest.outputs.version }}-${{ hashFiles('package-lock.json') }}
      - run: npm ci
      - run: npm run build --if-present
      - run: npx dispatch-probe check --openclaw 2026.9.6 --openclaw latest
      - if: ${{ !cancelled() }}
        run: cat dispatch-report/summary.md >> "$GITHUB_STEP_SUMMARY"
