# Lands approved work. Copy to .github/workflows/land.yml, and set two variables: GITBEADS to what
# pip should install, a git URL or a wheel; and CHECK to the command that tests the project.
#
# The check runs approved code with this job's right to push, and whoever may push the issues can
# approve. A push with the job's own token starts no other workflow, and a protected branch may
# refuse it; for either, give the checkout a `token` of an account that may push.
name: Land
on:
  schedule:
    - cron: "*/15 * * * *"
  workflow_dispatch:
permissions:
  contents: write
concurrency: land
jobs:
  land:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Install
        env:
          GITBEADS: ${{ vars.GITBEADS }}
        run: pipx install "$GITBEADS"
      - name: Test and push what is approved, and send back what fails
        env:
          BEADS_ACTOR: ci
          CHECK: ${{ vars.CHECK }}
        run: |
          git beads sync
          git beads land --check "$CHECK"
