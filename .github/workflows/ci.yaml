name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # Debian 12 has the Keystone and Nova of the tests, and Node 20 is the oldest that a contributor may start from.
    container:
      image: node:20-bookworm
      # The Argo CD test makes a network namespace.
      options: --init --cap-add=SYS_ADMIN --cap-add=NET_ADMIN
    env:
      FLOTILLA_CACHE: /var/cache/flotilla
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      - uses: actions/cache@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
        with:
          path: ${{ env.FLOTILLA_CACHE }}
          key: programs-${{ runner.arch }}-${{ hashFiles('tools/install/programs.ts') }}
      - run: git config --global --add safe.directory '*'
      - run: apt-get -qq update && apt-get -qq install -y --no-install-recommends redis-server iproute2
      - run: .ci/run

  # The job above has the newest Kubernetes, and 1.21 and 1.24 for contrail-provisioner.
  kubernetes:
    strategy:
      fail-fast: false
      matrix:
        kubernetes: ['1.29', '1.30', '1.31', '1.32', '1.33']
        runner: [ubuntu-24.04]
        include:
          - { kubernetes: '1.34', runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    container:
      image: node:20-bookworm
      options: --init
    env:
      FLOTILLA_KUBERNETES: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      - run: npm run test:scenarios -- test/charts/

  # On the real base image, which the tests do without.
  images:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: 24
      - run: npm run images -- --builder=docker
      - name: Start each image
        run: |
          for source in apps/*/src/operator.ts; do
            app=${source%/src/*}
            docker run --rm --read-only "flotilla-${app#apps/}:$(jq -r .version "$app/package.json")" --version
          done
