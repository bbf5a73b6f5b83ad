# `npm test` simulates the same 1,000 histories each time. This simulates new ones each night.
name: Simulation

on:
  schedule:
    - cron: '43 3 * * *'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  simulation:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    container:
      image: node:20-bookworm
      options: --init
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory '*'
      - run: npm run test:simulation -- --count 100000
      - if: ${{ !cancelled() }}
        run: npm test -- test/simulation/replay.test.ts
        env:
          SIMULATION_SEED: ${{ github.run_number }}00
          SIMULATION_REPLAYS: 100
