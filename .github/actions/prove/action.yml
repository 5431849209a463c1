name: Ralph prove
description: Proves a pull request against its base, with no App, server or key.

inputs:
  fail-on-needs-review:
    description: Whether the job fails when nothing failed but a point needs a person, such as an untested line.
    default: "false"
  github-token:
    description: Used only to fetch the code, so read access is enough.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Prove
      shell: bash
      env:
        RALPH_FAIL_ON_NEEDS_REVIEW: ${{ inputs.fail-on-needs-review }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
      # GitHub signals only a step's first process when it cancels a job, so each shell gives way with exec.
      run: exec bash "$GITHUB_ACTION_PATH/../ralph/start.sh" prove
