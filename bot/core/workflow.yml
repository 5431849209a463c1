# The Ralph server starts this workflow. Ralph's settings are in .github/ralph.yml.
name: Ralph
run-name: @run_name@

on:
  workflow_dispatch:
    inputs:
      launch:
        description: Filled in by Ralph. To start a run, label an issue.
        required: true
        type: string

permissions: {}

# With `sandbox: false`, the repository's code could write to the Actions cache. Then switch this on.
# GitHub Enterprise Server, actionlint and act don't know the key yet.
# cache-mode: none

jobs:
  ralph:
    name: Work
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    permissions:
      contents: read # to fetch the code; the server does all the writing
      id-token: write # to prove to the server which job this is@services@
    steps:
      # Put steps that set up a toolchain here. Ralph fetches the code itself.@steps@
      - uses: @action@
        with:
          server: @server@
          launch: ${{ inputs.launch }}
          # Ralph then saves its work and goes on in a new job. Keep this below timeout-minutes.
          hand-back-minutes: 330
        env:
          # Only your engine's key has to exist. Add a line for each name in the config's `secrets`.
@secrets@
