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

  names:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.names.outputs.version }}
      registry: ${{ steps.names.outputs.registry }}
      operators: ${{ steps.names.outputs.operators }}
      packages: ${{ steps.names.outputs.packages }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - id: names
        run: |
          node tools/run.js release "$GITHUB_REF_NAME" >>"$GITHUB_OUTPUT"
          echo "registry=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_OUTPUT"

  images:
    needs: [test, names]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
      id-token: write # for keyless signatures
    strategy:
      matrix:
        operator: ${{ fromJSON(needs.names.outputs.operators) }}
    env:
      OPERATOR: ${{ matrix.operator }}
      IMAGE: ${{ needs.names.outputs.registry }}/flotilla-${{ matrix.operator }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm run build -- "$OPERATOR"
      - uses: docker/setup-buildx-action@v3
      - uses: sigstore/cosign-installer@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - id: push
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          sbom: true
          provenance: mode=max
          tags: ${{ env.IMAGE }}:${{ needs.names.outputs.version }}
          build-args: |
            OPERATOR=${{ matrix.operator }}
            VERSION=${{ needs.names.outputs.version }}
            REVISION=${{ github.sha }}
            SOURCE=${{ github.server_url }}/${{ github.repository }}
      # A scan of the image sees only its base, since the npm packages are bundled.
      - name: Sign the image, and attest the npm packages that it is built from
        env:
          DIGEST: ${{ steps.push.outputs.digest }}
        run: |
          cosign sign --yes --recursive "$IMAGE@$DIGEST"
          npm sbom --sbom-format=cyclonedx --package-lock-only --omit=dev --workspace="apps/$OPERATOR" >sbom.json
          cosign attest --yes --type=cyclonedx --predicate=sbom.json "$IMAGE@$DIGEST"

  packages:
    needs: [images, names]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
      id-token: write
    env:
      REGISTRY: ${{ needs.names.outputs.registry }}
      OPERATOR: ${{ needs.names.outputs.packages }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: azure/setup-helm@v4
      - uses: sigstore/cosign-installer@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - run: npm run package -- ${OPERATOR:+"$OPERATOR"} --registry="$REGISTRY"
      - name: Push and sign the charts
        shell: bash
        run: |
          for archive in dist/packages/charts/*.tgz; do
            helm push "$archive" "oci://$REGISTRY/charts" 2>&1 | tee pushed
            cosign sign --yes "$(sed -n 's/^Pushed: \(.*\):.*/\1/p' pushed)@$(sed -n 's/^Digest: //p' pushed)"
          done
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        shell: bash
        run: |
          shopt -s nullglob
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ${OPERATOR:+--latest=false} \
            dist/packages/*.tgz dist/packages/images.txt
