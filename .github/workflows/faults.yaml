# `npm test` runs a sample of the fault suite. This runs all of it, with a new seed each night.
name: Faults

on:
  schedule:
    - cron: '17 2 * * *'
  workflow_dispatch:
    inputs:
      seed:
        description: The FAULT_SEED of a run to repeat

permissions:
  contents: read

jobs:
  faults:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    container:
      image: node:20-bookworm
      options: --init
    env:
      FAULT_SEED: ${{ inputs.seed || github.run_number }}
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory '*'
      - run: echo "FAULT_SEED=$FAULT_SEED"
      - run: npm run test:faults
