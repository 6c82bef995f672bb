name: Set up
description: Installs Node and the packages, and restores the cache that holds the hosts.
inputs:
  node:
    description: The version of Node.
    default: "20"
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v6
      with: { node-version: "${{ inputs.node }}", cache: npm }
    - uses: actions/setup-python@v6
      with: { python-version: "3.11" }
    - uses: actions/cache@v5
      with:
        path: ~/.cache/dispatch-probe
        key: host-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ inputs.node }}-${{ hashFiles('src/hosts/openclaw/traits.ts', 'src/hosts/gptme/facts.ts', 'package-lock.json') }}
        restore-keys: host-${{ runner.os }}-${{ runner.arch }}-
    - run: npm ci
      shell: bash
