# Works through the backlog each night, on three machines. Copy to .github/workflows/run.yml. Set the
# variables GITBEADS, to what pip should install, a git URL or a wheel; SETUP, to the command that
# makes a checkout ready; and CHECK, to the one that tests it. Set the secret ANTHROPIC_API_KEY.
#
# The agents do what the issues say, with this job's key and its right to push, and whoever may push
# can write an issue. The caps are for each machine. What github-land.yml says of tokens holds here.
name: Run
on:
  schedule:
    - cron: "0 22 * * *"
  workflow_dispatch:
permissions:
  contents: write
concurrency: run
jobs:
  run:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        machine: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install
        env:
          GITBEADS: ${{ vars.GITBEADS }}
        run: |
          pipx install "$GITBEADS"
          npm install --global @anthropic-ai/claude-code
      - name: Take ready issues to the default branch
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          SETUP: ${{ vars.SETUP }}
          CHECK: ${{ vars.CHECK }}
        # A job may last six hours, and a run that ends by itself pushes all its work.
        run: |
          git beads sync
          git beads run -j 2 --land --setup "$SETUP" --check "$CHECK" --time 5h30m --max-usd 20 \
            --host claude -- --permission-mode acceptEdits
