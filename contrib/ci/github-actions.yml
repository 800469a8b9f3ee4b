# Copy to .github/workflows/issues.yml, and set the variable GITBEADS to what pip should install:
# a git URL or a wheel.
# The gate fails until some issue, open or closed, has had the label release-blocker.
name: Issues
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Install
        env:
          GITBEADS: ${{ vars.GITBEADS }}
        run: pipx install "$GITBEADS"
      - name: No cycle, no release blocker, and no commit for a blocked issue
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          BRANCH: ${{ github.head_ref }}
        run: |
          git fetch --quiet --depth=500 origin "$BASE" "$(git rev-parse HEAD)"
          git beads --from origin --branch "$BRANCH" check --label release-blocker --commits "$BASE..HEAD"
  follow:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - name: Install
        env:
          GITBEADS: ${{ vars.GITBEADS }}
        run: pipx install "$GITBEADS"
      - name: Close what the commits close, and take in merged branches' issues
        env:
          BEADS_ACTOR: ci
        run: |
          git fetch --quiet --deepen=500 origin
          git beads sync
