# Proves each pull request against its base. Ralph's settings are in the base's .github/ralph.yml.
# Give this job no secrets: it runs the pull request's code. A fork can alter this file, as with any CI.
name: Ralph prove

on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: ralph-prove-${{ github.ref }}
  cancel-in-progress: true

jobs:
  prove:
    name: Ralph prove
    runs-on: ubuntu-24.04
    permissions:
      contents: read # to fetch the code@services@
    steps:
      # Put steps that set up a toolchain here. Ralph fetches the code itself.@steps@
      - uses: @action@
        with:
          # With true, a point that needs a person, such as an untested line, fails the job too.
          fail-on-needs-review: false
