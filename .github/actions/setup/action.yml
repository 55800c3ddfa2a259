name: Set up
description: Puts the pinned programs and the npm packages on the path of a Debian 12 container.
runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - shell: bash
      run: |
        git config --global --add safe.directory "$PWD"
        eval "$(make -s env)"
        dirname "$(command -v node)" >> "$GITHUB_PATH"
        echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"
