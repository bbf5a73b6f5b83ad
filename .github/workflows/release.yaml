name: Release

on:
  push:
    # The suite, or one operator.
    tags: ['v[0-9]+.[0-9]+.[0-9]+*', '*-v[0-9]+.[0-9]+.[0-9]+*']

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yaml

  tag:
    runs-on: ubuntu-24.04
    outputs:
      packages: ${{ steps.tag.outputs.packages }}
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: 24
      - id: tag
        run: node tools/run.js release "$GITHUB_REF_NAME" >>"$GITHUB_OUTPUT"

  publish:
    needs: [test, tag]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: write
      packages: write
      id-token: write # for keyless signatures
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: 24
      # A catalog's build runs opm, for each platform.
      - run: sudo apt-get -qq update && sudo apt-get -qq install -y qemu-user-static
      # Docker's default builder makes neither images for several platforms nor attestations.
      - run: docker buildx create --use
      - run: printenv TOKEN | docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin
        env:
          TOKEN: ${{ github.token }}
      - name: Push and sign the images and charts, and sign the files
        run: |
          node tools/run.js with-node node tools/tasks/publish.ts "$GITHUB_REF_NAME" \
            --registry="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" \
            --revision="$GITHUB_SHA" --source="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
          OPERATOR: ${{ needs.tag.outputs.packages }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ${OPERATOR:+--latest=false} dist/release/*
