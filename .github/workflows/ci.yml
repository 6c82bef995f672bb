name: CI

on:
  push: { branches: [main] }
  pull_request:

permissions: { contents: read }

env:
  # How many machines each suite is spread over.
  SHARDS: 1

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      jobs: ${{ steps.list.outputs.jobs }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with: { node-version: 20, cache: npm }
      - run: npm ci
      - id: list
        name: One job for each Playwright project and shard, and one for the example app
        run: |
          jobs=$(npx jiti scripts/list-jobs.ts "$SHARDS")
          jobs=$(jq --compact-output '. + [{ project: "example app", isApp: true }]' <<< "$jobs")
          echo "jobs=$jobs" >> "$GITHUB_OUTPUT"

  suite:
    needs: plan
    name: ${{ matrix.project }} ${{ matrix.shard }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.jobs) }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/set-up
      - if: ${{ matrix.isApp }}
        run: npx playwright test --config=e2e/app
        env:
          DISPATCH_PROBE_REPORT_DIR: ${{ github.workspace }}/dispatch-report
      - if: ${{ !matrix.isApp }}
        run: npx playwright test --project="$PROJECT" --shard="$SHARD"
        env:
          PROJECT: ${{ matrix.project }}
          SHARD: ${{ matrix.shard }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          # The app's suite judges its own coverage, so it is no part of the merge.
          name: ${{ matrix.isApp && 'app' || 'part' }}-${{ strategy.job-index }}
          path: |
            dispatch-report
            playwright-report
          overwrite: true

  coverage:
    needs: suite
    # A job that failed, or left no report, must fail the merge and not skip it.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with: { node-version: 20, cache: npm }
      - run: npm ci
      - uses: actions/download-artifact@v8
        with: { pattern: part-*, path: parts }
      - run: npx dispatch-probe coverage parts
      - name: A job can also fail outside its probes
        if: ${{ needs.suite.result != 'success' }}
        run: exit 1
      - if: ${{ !cancelled() }}
        run: cat dispatch-report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with: { name: dispatch-report, path: dispatch-report, overwrite: true }

  macos:
    name: The suite under the sandbox of macOS
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/set-up
      - run: npx playwright test
      - name: The run has proven its confinement
        run: jq -e 'all(.runs[]; .confinement.method == "sandbox-exec")' dispatch-report/report.json

  kit:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      # The oldest that the kit supports, and the one in docs/examples.
      matrix: { node: [20, 24] }
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/set-up
        with: { node: "${{ matrix.node }}" }
      - run: npm run lint
      - run: npm run typecheck
      - run: npx vitest run
      - run: npx playwright test --project=chat
