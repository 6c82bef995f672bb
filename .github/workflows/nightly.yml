name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions: { contents: read }

jobs:
  stack:
    name: Every form on the ${{ matrix.release }} release
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        release: [pinned, latest]
    env:
      # Empty means the release that the kit is pinned to.
      OPENCLAW_VERSION: ${{ matrix.release == 'latest' && 'latest' || '' }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/set-up
      - run: npm run nightly:stage
      - run: npm run test:nightly
        env: { DISPATCH_PROBE_FORMS: all }
      - run: npm run test:attach
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: nightly-${{ matrix.release }}
          path: |
            dispatch-report
            playwright-report
            container-logs
          overwrite: true

  corpus:
    name: Published packages and reworded specimens keep their verdicts
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/set-up
      - run: npm run corpus -- --out dispatch-report/corpus
      - run: npm run test:reworded
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: corpus
          path: dispatch-report
          overwrite: true
