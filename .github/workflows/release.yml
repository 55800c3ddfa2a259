# Needs the variables REGISTRY (such as registry.example/team) and REGISTRY_USER,
# and the secrets REGISTRY_TOKEN and NPM_TOKEN. Without REGISTRY it only tests.
name: Release

on:
  push:
    branches: [main]

concurrency: release

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  packages:
    needs: test
    if: vars.REGISTRY != ''
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    permissions:
      contents: write
      pull-requests: write
    outputs:
      operators: ${{ steps.operators.outputs.list }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: ./.github/actions/setup
      - name: Open the version pull request, or publish the packages whose version is new
        id: changesets
        uses: changesets/action@v1
        with:
          version: make version
          publish: changeset publish
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
      - name: List the operators among them
        id: operators
        if: steps.changesets.outputs.published == 'true'
        env:
          PUBLISHED: ${{ steps.changesets.outputs.publishedPackages }}
        run: |
          list=$(node -p 'JSON.stringify(JSON.parse(process.env.PUBLISHED).map(({ name }) => name.split("/")[1]).filter((name) => name !== "shared-k8s"))')
          echo "list=$list" >> "$GITHUB_OUTPUT"

  image-and-chart:
    needs: packages
    if: needs.packages.outputs.operators != '' && needs.packages.outputs.operators != '[]'
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    strategy:
      fail-fast: false
      matrix:
        operator: ${{ fromJSON(needs.packages.outputs.operators) }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - run: apt-get update && apt-get install --yes --no-install-recommends skopeo
      - run: make build
      - name: Push
        env:
          OPERATOR: ${{ matrix.operator }}
          REGISTRY: ${{ vars.REGISTRY }}
          REGISTRY_USER: ${{ vars.REGISTRY_USER }}
          REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN }}
        run: |
          image=$(node tools/release/src/pack.ts "$OPERATOR" --registry "$REGISTRY" --output dist)
          printenv REGISTRY_TOKEN | skopeo login "${REGISTRY%%/*}" --username "$REGISTRY_USER" --password-stdin
          printenv REGISTRY_TOKEN | helm registry login "${REGISTRY%%/*}" --username "$REGISTRY_USER" --password-stdin
          skopeo copy "oci-archive:dist/$OPERATOR.tar" "docker://$image"
          helm push dist/*.tgz "oci://$REGISTRY/charts"
