# Include this from .gitlab-ci.yml, and set the variable GITBEADS to what pip should install:
# a git URL or a wheel.
# The gate fails until some issue, open or closed, has had the label release-blocker.
issues:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - pip install "$GITBEADS"
  script:
    - git fetch --quiet --depth=500 origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA" "$(git rev-parse HEAD)"
    - >-
      git beads --from origin --branch "$CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"
      check --label release-blocker --commits "$CI_MERGE_REQUEST_DIFF_BASE_SHA..HEAD"

# Lands approved work, in a scheduled pipeline. Set CHECK to the command that tests the project, and
# LAND_TOKEN to a token that may push to the default branch. The check runs approved code, which
# can read that token.
land:
  image: python:3.13
  resource_group: land
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $LAND_TOKEN
  before_script:
    - pip install "$GITBEADS"
    - git remote set-url origin "$CI_SERVER_PROTOCOL://land:$LAND_TOKEN@$CI_SERVER_HOST:$CI_SERVER_PORT/$CI_PROJECT_PATH.git"
  script:
    - export BEADS_ACTOR=ci
    - git beads sync
    - git beads land --check "$CHECK"

# Works through the backlog on three machines, in a scheduled pipeline that sets RUN_BACKLOG. Also set
# SETUP, to the command that makes a checkout ready, and ANTHROPIC_API_KEY. The agents do what the
# issues say, and can read both secrets. The caps are for each machine.
run:
  image: python:3.13
  parallel: 3
  timeout: 6h
  variables:
    GIT_DEPTH: 0
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $LAND_TOKEN && $RUN_BACKLOG
  before_script:
    - apt-get update -qq && apt-get install -qq npm
    - npm install --global @anthropic-ai/claude-code
    - pip install "$GITBEADS"
    - git remote set-url origin "$CI_SERVER_PROTOCOL://land:$LAND_TOKEN@$CI_SERVER_HOST:$CI_SERVER_PORT/$CI_PROJECT_PATH.git"
  script:
    - git beads sync
    - >-
      git beads run -j 2 --land --setup "$SETUP" --check "$CHECK" --time 5h30m --max-usd 20
      --host claude -- --permission-mode acceptEdits
