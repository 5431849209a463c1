# The GitHub App's manifest: the least that Ralph needs.
# There is no `workflows` permission, so GitHub itself refuses any change by Ralph to a workflow.
name: Ralph
description: Label an issue; get a draft pull request that comes with proof.
public: false

default_permissions:
  actions: write # dispatch and cancel Ralph's workflow; read the log of a failed CI job
  checks: write # report progress, proof and critique
  contents: write # read the config; write commits to ralph/*, refs/ralph/* and, when asked, a pull request's branch
  issues: write # read the issue; comment and react
  merge_queues: read # hear of a merge queue's commits, which a required `Ralph / proof` must reach too
  metadata: read # ask who has write access, and what the rulesets allow
  pull_requests: write # open the draft, keep its description true, answer review threads
  statuses: read # see red CI that reports commit statuses instead of check runs

default_events:
  - check_run
  - check_suite
  - issue_comment
  - issue_dependencies
  - issues
  - merge_group
  - pull_request
  - pull_request_review
  - push
  - repository
  - status
  - workflow_run
