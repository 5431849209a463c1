name: Ralph
description: Claims a run from a Ralph server and works on it until it is proven or has to stop.

inputs:
  server:
    description: The server's address. Write it into the workflow; never take it from a dispatch input.
    required: true
  launch:
    description: The id that the server dispatched.
    required: true
  hand-back-minutes:
    description: After this long, save the work and let a new job go on. Keep it below the job's timeout-minutes.
    default: "330"
  github-token:
    description: Used only to fetch the code, so read access is enough.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Work
      shell: bash
      env:
        RALPH_URL: ${{ inputs.server }}
        RALPH_LAUNCH: ${{ inputs.launch }}
        RALPH_HAND_BACK_MINUTES: ${{ inputs.hand-back-minutes }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
      # GitHub signals only a step's first process when it cancels a job, so each shell gives way with exec.
      run: exec bash "$GITHUB_ACTION_PATH/start.sh"
