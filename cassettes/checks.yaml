about:
  recorded_against: emulate 0.12.2 (an emulator, not GitHub)
  api_url: http://127.0.0.1:35641
  app_id: 1
  installation_id: 100
  repository: maintainer/shop
  repository_id: 1
  name: cassette-454452
interactions:
- request:
    body:
      repository_ids:
      - 1
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: POST
    uri: http://127.0.0.1:35641/app/installations/100/access_tokens
  response:
    body:
      string: '{"token": "removed", "expires_at": "2999-01-01T00:00:00Z"}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 201
      message: Created
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: http://127.0.0.1:35641/repos/maintainer/shop
  response:
    body:
      string: '{"id": 1, "node_id": "MDpSZXBvc2l0b3J5MQ", "name": "shop", "full_name":
        "maintainer/shop", "private": false, "owner": {"login": "maintainer", "id":
        3, "node_id": "MDpVc2VyMw", "avatar_url": "http://127.0.0.1:35641/avatars/u/maintainer",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/maintainer", "html_url":
        "http://127.0.0.1:35641/maintainer", "followers_url": "http://127.0.0.1:35641/users/maintainer/followers",
        "following_url": "http://127.0.0.1:35641/users/maintainer/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/maintainer/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/maintainer/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/maintainer/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/maintainer/orgs", "repos_url": "http://127.0.0.1:35641/users/maintainer/repos",
        "events_url": "http://127.0.0.1:35641/users/maintainer/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/maintainer/received_events",
        "type": "User", "site_admin": false, "user_view_type": "public"}, "html_url":
        "http://127.0.0.1:35641/maintainer/shop", "description": null, "fork": false,
        "url": "http://127.0.0.1:35641/repos/maintainer/shop", "forks_url": "http://127.0.0.1:35641/repos/maintainer/shop/forks",
        "keys_url": "http://127.0.0.1:35641/repos/maintainer/shop/keys{/key_id}",
        "collaborators_url": "http://127.0.0.1:35641/repos/maintainer/shop/collaborators{/collaborator}",
        "teams_url": "http://127.0.0.1:35641/repos/maintainer/shop/teams", "hooks_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/hooks", "issue_events_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/issues/events{/number}", "events_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/events", "assignees_url": "http://127.0.0.1:35641/repos/maintainer/shop/assignees{/user}",
        "branches_url": "http://127.0.0.1:35641/repos/maintainer/shop/branches{/branch}",
        "tags_url": "http://127.0.0.1:35641/repos/maintainer/shop/tags", "blobs_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/git/blobs{/sha}", "git_tags_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/git/tags{/sha}", "git_refs_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/git/ref{/sha}", "trees_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/git/trees{/sha}", "statuses_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/statuses/{sha}", "languages_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/languages", "stargazers_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/stargazers", "contributors_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/contributors", "subscribers_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/subscribers", "subscription_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/subscription", "commits_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/commits{/sha}", "git_commits_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/git/commits{/sha}", "comments_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/comments{/number}", "issue_comment_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments{/number}", "contents_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/contents/{+path}", "compare_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/compare/{base}...{head}", "merges_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/merges", "archive_url": "http://127.0.0.1:35641/repos/maintainer/shop/{archive_format}{/ref}",
        "downloads_url": "http://127.0.0.1:35641/repos/maintainer/shop/downloads",
        "issues_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues{/number}",
        "pulls_url": "http://127.0.0.1:35641/repos/maintainer/shop/pulls{/number}",
        "milestones_url": "http://127.0.0.1:35641/repos/maintainer/shop/milestones{/number}",
        "notifications_url": "http://127.0.0.1:35641/repos/maintainer/shop/notifications{?since,all,participating}",
        "labels_url": "http://127.0.0.1:35641/repos/maintainer/shop/labels{/name}",
        "releases_url": "http://127.0.0.1:35641/repos/maintainer/shop/releases{/id}",
        "deployments_url": "http://127.0.0.1:35641/repos/maintainer/shop/deployments",
        "created_at": "2027-01-02T11:28:24.583Z", "updated_at": "2027-01-02T11:28:25.377Z",
        "pushed_at": "2027-01-02T11:28:24.583Z", "git_url": "git://127.0.0.1:35641/maintainer/shop.git",
        "ssh_url": "git@127.0.0.1:35641:maintainer/shop.git", "clone_url": "http://127.0.0.1:35641/maintainer/shop.git",
        "svn_url": "http://127.0.0.1:35641/maintainer/shop", "homepage": null, "size":
        1, "stargazers_count": 0, "watchers_count": 0, "language": null, "has_issues":
        true, "has_projects": true, "has_downloads": true, "has_wiki": true, "has_pages":
        false, "has_discussions": false, "forks_count": 0, "mirror_url": null, "archived":
        false, "disabled": false, "open_issues_count": 1, "license": null, "allow_forking":
        true, "is_template": false, "topics": [], "visibility": "public", "forks":
        0, "open_issues": 1, "watchers": 0, "default_branch": "main", "permissions":
        {"admin": true, "maintain": true, "push": true, "triage": true, "pull": true},
        "allow_rebase_merge": true, "allow_squash_merge": true, "allow_merge_commit":
        true, "allow_auto_merge": false, "delete_branch_on_merge": false}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/ref/heads/main
  response:
    body:
      string: '{"ref": "refs/heads/main", "node_id": "MDpSZWYx", "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/ref/heads/main",
        "object": {"type": "commit", "sha": "db73170c7b6b6bf6625288e6847e6b47883197f6",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/db73170c7b6b6bf6625288e6847e6b47883197f6"}}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/ref/ralph/cassette-454452/checks
  response:
    body:
      string: '{"message": "Not Found", "documentation_url": "https://emulate.dev/github"}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 404
      message: Not Found
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/commits/db73170c7b6b6bf6625288e6847e6b47883197f6
  response:
    body:
      string: '{"sha": "db73170c7b6b6bf6625288e6847e6b47883197f6", "node_id": "MDpDb21taXQx",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/db73170c7b6b6bf6625288e6847e6b47883197f6",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/db73170c7b6b6bf6625288e6847e6b47883197f6",
        "author": {"name": "maintainer", "email": "maintainer@localhost", "date":
        "2027-01-02T11:28:24.583Z"}, "committer": {"name": "maintainer", "email":
        "maintainer@localhost", "date": "2027-01-02T11:28:24.583Z"}, "message": "Initial
        commit", "tree": {"sha": "d13387246fd10217f8f14d9a27cb09c37dcce693", "url":
        "http://127.0.0.1:35641/repos/maintainer/shop/git/trees/d13387246fd10217f8f14d9a27cb09c37dcce693"},
        "parents": [], "verification": {"verified": false, "reason": "unsigned", "signature":
        null, "payload": null, "verified_at": null}}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
- request:
    body:
      message: 'Carry Ralph''s check runs


        This commit is empty and on no branch. Don''t merge it.


        Ralph-Run: cassette-454452'
      parents:
      - db73170c7b6b6bf6625288e6847e6b47883197f6
      tree: d13387246fd10217f8f14d9a27cb09c37dcce693
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: POST
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/commits
  response:
    body:
      string: '{"sha": "b24de47e870834b496f485bde3f879e9a91d4ce1", "node_id": "MDpDb21taXQ0",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/b24de47e870834b496f485bde3f879e9a91d4ce1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1",
        "author": {"name": "Ralph", "email": "1+ralph[bot]@users.noreply.github.com",
        "date": "2027-01-02T11:28:25.547Z"}, "committer": {"name": "Ralph", "email":
        "1+ralph[bot]@users.noreply.github.com", "date": "2027-01-02T11:28:25.547Z"},
        "message": "Carry Ralph''s check runs\n\nThis commit is empty and on no branch.
        Don''t merge it.\n\nRalph-Run: cassette-454452", "tree": {"sha": "d13387246fd10217f8f14d9a27cb09c37dcce693",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/trees/d13387246fd10217f8f14d9a27cb09c37dcce693"},
        "parents": [{"sha": "db73170c7b6b6bf6625288e6847e6b47883197f6", "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/db73170c7b6b6bf6625288e6847e6b47883197f6",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/db73170c7b6b6bf6625288e6847e6b47883197f6"}],
        "verification": {"verified": false, "reason": "unsigned", "signature": null,
        "payload": null, "verified_at": null}}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 201
      message: Created
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/ref/ralph/cassette-454452/checks
  response:
    body:
      string: '{"message": "Not Found", "documentation_url": "https://emulate.dev/github"}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 404
      message: Not Found
- request:
    body:
      ref: refs/ralph/cassette-454452/checks
      sha: b24de47e870834b496f485bde3f879e9a91d4ce1
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: POST
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/refs
  response:
    body:
      string: '{"ref": "refs/ralph/cassette-454452/checks", "node_id": "MDpSZWYz",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/ref/ralph/cassette-454452/checks",
        "object": {"type": "commit", "sha": "b24de47e870834b496f485bde3f879e9a91d4ce1",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/b24de47e870834b496f485bde3f879e9a91d4ce1"}}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 201
      message: Created
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: http://127.0.0.1:35641/app
  response:
    body:
      string: '{"id": 1, "slug": "ralph", "node_id": "MDpBcHAx", "name": "Ralph",
        "description": null, "external_url": "http://127.0.0.1:35641/apps/ralph",
        "html_url": "http://127.0.0.1:35641/apps/ralph", "created_at": "2027-01-02T11:28:24.590Z",
        "updated_at": "2027-01-02T11:28:24.590Z", "permissions": {"actions": "write",
        "checks": "write", "contents": "write", "issues": "write", "metadata": "read",
        "pull_requests": "write", "statuses": "read"}, "events": ["check_run", "check_suite",
        "issue_comment", "issue_dependencies", "issues", "pull_request", "pull_request_review",
        "push", "repository", "status", "workflow_run"], "installations_count": 1,
        "owner": null}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: http://127.0.0.1:35641/repos/maintainer/shop/commits/b24de47e870834b496f485bde3f879e9a91d4ce1/check-runs?filter=all&per_page=100
  response:
    body:
      string: '{"total_count": 0, "check_runs": []}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
- request:
    body:
      actions: []
      details_url: https://github.com/acme/shop/actions/runs/5
      external_id: cassette-454452
      head_sha: b24de47e870834b496f485bde3f879e9a91d4ce1
      name: Ralph / progress
      output:
        annotations: []
        summary: "Ralph is at work. [Status](https://github.com/acme/shop/issues/12)
          \xB7 [Live log](https://github.com/acme/shop/actions/runs/5)"
        title: In progress
      status: in_progress
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: POST
    uri: http://127.0.0.1:35641/repos/maintainer/shop/check-runs
  response:
    body:
      string: '{"id": 1, "node_id": "MDpDaGVja1J1bjE", "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1",
        "name": "Ralph / progress", "status": "in_progress", "conclusion": null, "started_at":
        null, "completed_at": null, "external_id": "cassette-454452", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-runs/1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1/checks/1",
        "details_url": "https://github.com/acme/shop/actions/runs/5", "output": {"title":
        "In progress", "summary": "Ralph is at work. [Status](https://github.com/acme/shop/issues/12)
        \u00b7 [Live log](https://github.com/acme/shop/actions/runs/5)", "text": null,
        "annotations_count": 0}, "check_suite": {"id": 1, "node_id": "MDpDaGVja1N1aXRlMQ",
        "head_branch": "main", "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-suites/1"}, "app":
        null, "pull_requests": []}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 201
      message: Created
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: http://127.0.0.1:35641/repos/maintainer/shop/commits/b24de47e870834b496f485bde3f879e9a91d4ce1/check-runs?filter=all&per_page=100
  response:
    body:
      string: '{"total_count": 1, "check_runs": [{"id": 1, "node_id": "MDpDaGVja1J1bjE",
        "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1", "name": "Ralph / progress",
        "status": "in_progress", "conclusion": null, "started_at": null, "completed_at":
        null, "external_id": "cassette-454452", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-runs/1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1/checks/1",
        "details_url": "https://github.com/acme/shop/actions/runs/5", "output": {"title":
        "In progress", "summary": "Ralph is at work. [Status](https://github.com/acme/shop/issues/12)
        \u00b7 [Live log](https://github.com/acme/shop/actions/runs/5)", "text": null,
        "annotations_count": 0}, "check_suite": {"id": 1, "node_id": "MDpDaGVja1N1aXRlMQ",
        "head_branch": "main", "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-suites/1"}, "app":
        null, "pull_requests": []}]}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
- request:
    body:
      actions:
      - description: Start a new run with a new budget
        identifier: retry
        label: Retry
      conclusion: neutral
      details_url: https://github.com/acme/shop/actions/runs/5
      external_id: cassette-454452
      name: Ralph / progress
      output:
        annotations: []
        summary: "**Needs review.** `test_total` was edited to expect 108, and its
          old version fails.\n\nThe change is in #13 (commit [`b24de47`](https://github.com/acme/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1)).\n\n**Next:**
          Check that point as you review. If you request changes, Ralph makes them.\n\n<sub>2
          attempts \xB7 4 min \xB7 \\$0.42 of \\$10 \xB7 [Log](https://github.com/acme/shop/actions/runs/5)</sub>"
        title: 'Needs review: test_total was edited to expect 108, and its old version
          fails.'
      status: completed
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: PATCH
    uri: http://127.0.0.1:35641/repos/maintainer/shop/check-runs/1
  response:
    body:
      string: '{"id": 1, "node_id": "MDpDaGVja1J1bjE", "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1",
        "name": "Ralph / progress", "status": "completed", "conclusion": "neutral",
        "started_at": null, "completed_at": "2027-01-02T11:28:25.589Z", "external_id":
        "cassette-454452", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-runs/1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1/checks/1",
        "details_url": "https://github.com/acme/shop/actions/runs/5", "output": {"title":
        "Needs review: test_total was edited to expect 108, and its old version fails.",
        "summary": "**Needs review.** `test_total` was edited to expect 108, and its
        old version fails.\n\nThe change is in #13 (commit [`b24de47`](https://github.com/acme/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1)).\n\n**Next:**
        Check that point as you review. If you request changes, Ralph makes them.\n\n<sub>2
        attempts \u00b7 4 min \u00b7 \\$0.42 of \\$10 \u00b7 [Log](https://github.com/acme/shop/actions/runs/5)</sub>",
        "text": null, "annotations_count": 0}, "check_suite": {"id": 1, "node_id":
        "MDpDaGVja1N1aXRlMQ", "head_branch": "main", "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-suites/1"}, "app":
        null, "pull_requests": []}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
- request:
    body:
      actions: []
      conclusion: neutral
      details_url: https://github.com/acme/shop/actions/runs/5
      external_id: cassette-454452
      head_sha: b24de47e870834b496f485bde3f879e9a91d4ce1
      name: Ralph / proof
      output:
        annotations:
        - annotation_level: warning
          end_line: 4
          message: Its old version fails.
          path: tests/test_cart.py
          start_line: 4
          title: The base's own tests
        summary: "On commit [`b24de47`](https://github.com/acme/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1),
          against the base [`bbbbbbb`](https://github.com/acme/shop/commit/bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb).\n\n|
          Step | Result |\n| :-- | :-- |\n| \u2705 Guards | No secret, conflict marker
          or protected path. |\n| \u2705 Tests | 14 passed. Ran `pytest`. |\n| \u2796
          Lint | No command was found. Set `commands.lint`. |\n| \u2705 Fails before,
          passes after | 1 test fails on the base and passes now. |\n| \u26A0\uFE0F
          The base's own tests | 1 test was edited to match. |\n| \u2705 Canary |
          A planted failure was reported. |\n\n### Findings\n\n- `test_total`: Its
          old version fails.\n\n```diff\n@@ -4 +4 @@\n-    assert total(cart) == 110\n+
          \   assert total(cart) == 108\n```\n\n### Not checked\n\n- Design, and any
          behaviour that no test covers.\n\n<details>\n<summary>Run it yourself</summary>\n\n```sh\ngit
          fetch origin b24de47e870834b496f485bde3f879e9a91d4ce1\ngit switch --detach
          FETCH_HEAD\npytest\n```\n\n</details>"
        title: 'Needs review: The base''s own tests'
      status: completed
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: POST
    uri: http://127.0.0.1:35641/repos/maintainer/shop/check-runs
  response:
    body:
      string: '{"id": 2, "node_id": "MDpDaGVja1J1bjI", "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1",
        "name": "Ralph / proof", "status": "completed", "conclusion": "neutral", "started_at":
        null, "completed_at": "2027-01-02T11:28:25.598Z", "external_id": "cassette-454452",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-runs/2", "html_url":
        "http://127.0.0.1:35641/maintainer/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1/checks/2",
        "details_url": "https://github.com/acme/shop/actions/runs/5", "output": {"title":
        "Needs review: The base''s own tests", "summary": "On commit [`b24de47`](https://github.com/acme/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1),
        against the base [`bbbbbbb`](https://github.com/acme/shop/commit/bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb).\n\n|
        Step | Result |\n| :-- | :-- |\n| \u2705 Guards | No secret, conflict marker
        or protected path. |\n| \u2705 Tests | 14 passed. Ran `pytest`. |\n| \u2796
        Lint | No command was found. Set `commands.lint`. |\n| \u2705 Fails before,
        passes after | 1 test fails on the base and passes now. |\n| \u26a0\ufe0f
        The base''s own tests | 1 test was edited to match. |\n| \u2705 Canary | A
        planted failure was reported. |\n\n### Findings\n\n- `test_total`: Its old
        version fails.\n\n```diff\n@@ -4 +4 @@\n-    assert total(cart) == 110\n+    assert
        total(cart) == 108\n```\n\n### Not checked\n\n- Design, and any behaviour
        that no test covers.\n\n<details>\n<summary>Run it yourself</summary>\n\n```sh\ngit
        fetch origin b24de47e870834b496f485bde3f879e9a91d4ce1\ngit switch --detach
        FETCH_HEAD\npytest\n```\n\n</details>", "text": null, "annotations_count":
        1}, "check_suite": {"id": 1, "node_id": "MDpDaGVja1N1aXRlMQ", "head_branch":
        "main", "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-suites/1"},
        "app": null, "pull_requests": []}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 201
      message: Created
- request:
    body:
      actions: []
      conclusion: success
      details_url: https://github.com/acme/shop/actions/runs/5
      external_id: cassette-454452
      head_sha: b24de47e870834b496f485bde3f879e9a91d4ce1
      name: Ralph / critique
      output:
        annotations: []
        summary: "> The discount is now taken off first.\n\n| Point | Finding |\n|
          :-- | :-- |\n| \u2705 Tax is charged on the discounted price | Reordered.
          `cart.py:9` |\n| \u2705 Totals are rounded once |  |\n\n<sub>A fresh, read-only
          agent compared the change with the request. It can veto, but it proves nothing.</sub>"
        title: 2 of 2 points met
      status: completed
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: POST
    uri: http://127.0.0.1:35641/repos/maintainer/shop/check-runs
  response:
    body:
      string: '{"id": 3, "node_id": "MDpDaGVja1J1bjM", "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1",
        "name": "Ralph / critique", "status": "completed", "conclusion": "success",
        "started_at": null, "completed_at": "2027-01-02T11:28:25.599Z", "external_id":
        "cassette-454452", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-runs/3",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1/checks/3",
        "details_url": "https://github.com/acme/shop/actions/runs/5", "output": {"title":
        "2 of 2 points met", "summary": "> The discount is now taken off first.\n\n|
        Point | Finding |\n| :-- | :-- |\n| \u2705 Tax is charged on the discounted
        price | Reordered. `cart.py:9` |\n| \u2705 Totals are rounded once |  |\n\n<sub>A
        fresh, read-only agent compared the change with the request. It can veto,
        but it proves nothing.</sub>", "text": null, "annotations_count": 0}, "check_suite":
        {"id": 1, "node_id": "MDpDaGVja1N1aXRlMQ", "head_branch": "main", "head_sha":
        "b24de47e870834b496f485bde3f879e9a91d4ce1", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-suites/1"},
        "app": null, "pull_requests": []}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 201
      message: Created
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: http://127.0.0.1:35641/repos/maintainer/shop/commits/b24de47e870834b496f485bde3f879e9a91d4ce1/check-runs?filter=all&per_page=100
  response:
    body:
      string: '{"total_count": 3, "check_runs": [{"id": 3, "node_id": "MDpDaGVja1J1bjM",
        "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1", "name": "Ralph / critique",
        "status": "completed", "conclusion": "success", "started_at": null, "completed_at":
        "2027-01-02T11:28:25.599Z", "external_id": "cassette-454452", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-runs/3",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1/checks/3",
        "details_url": "https://github.com/acme/shop/actions/runs/5", "output": {"title":
        "2 of 2 points met", "summary": "> The discount is now taken off first.\n\n|
        Point | Finding |\n| :-- | :-- |\n| \u2705 Tax is charged on the discounted
        price | Reordered. `cart.py:9` |\n| \u2705 Totals are rounded once |  |\n\n<sub>A
        fresh, read-only agent compared the change with the request. It can veto,
        but it proves nothing.</sub>", "text": null, "annotations_count": 0}, "check_suite":
        {"id": 1, "node_id": "MDpDaGVja1N1aXRlMQ", "head_branch": "main", "head_sha":
        "b24de47e870834b496f485bde3f879e9a91d4ce1", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-suites/1"},
        "app": null, "pull_requests": []}, {"id": 2, "node_id": "MDpDaGVja1J1bjI",
        "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1", "name": "Ralph / proof",
        "status": "completed", "conclusion": "neutral", "started_at": null, "completed_at":
        "2027-01-02T11:28:25.598Z", "external_id": "cassette-454452", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-runs/2",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1/checks/2",
        "details_url": "https://github.com/acme/shop/actions/runs/5", "output": {"title":
        "Needs review: The base''s own tests", "summary": "On commit [`b24de47`](https://github.com/acme/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1),
        against the base [`bbbbbbb`](https://github.com/acme/shop/commit/bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb).\n\n|
        Step | Result |\n| :-- | :-- |\n| \u2705 Guards | No secret, conflict marker
        or protected path. |\n| \u2705 Tests | 14 passed. Ran `pytest`. |\n| \u2796
        Lint | No command was found. Set `commands.lint`. |\n| \u2705 Fails before,
        passes after | 1 test fails on the base and passes now. |\n| \u26a0\ufe0f
        The base''s own tests | 1 test was edited to match. |\n| \u2705 Canary | A
        planted failure was reported. |\n\n### Findings\n\n- `test_total`: Its old
        version fails.\n\n```diff\n@@ -4 +4 @@\n-    assert total(cart) == 110\n+    assert
        total(cart) == 108\n```\n\n### Not checked\n\n- Design, and any behaviour
        that no test covers.\n\n<details>\n<summary>Run it yourself</summary>\n\n```sh\ngit
        fetch origin b24de47e870834b496f485bde3f879e9a91d4ce1\ngit switch --detach
        FETCH_HEAD\npytest\n```\n\n</details>", "text": null, "annotations_count":
        1}, "check_suite": {"id": 1, "node_id": "MDpDaGVja1N1aXRlMQ", "head_branch":
        "main", "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-suites/1"},
        "app": null, "pull_requests": []}, {"id": 1, "node_id": "MDpDaGVja1J1bjE",
        "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1", "name": "Ralph / progress",
        "status": "completed", "conclusion": "neutral", "started_at": null, "completed_at":
        "2027-01-02T11:28:25.589Z", "external_id": "cassette-454452", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-runs/1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1/checks/1",
        "details_url": "https://github.com/acme/shop/actions/runs/5", "output": {"title":
        "Needs review: test_total was edited to expect 108, and its old version fails.",
        "summary": "**Needs review.** `test_total` was edited to expect 108, and its
        old version fails.\n\nThe change is in #13 (commit [`b24de47`](https://github.com/acme/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1)).\n\n**Next:**
        Check that point as you review. If you request changes, Ralph makes them.\n\n<sub>2
        attempts \u00b7 4 min \u00b7 \\$0.42 of \\$10 \u00b7 [Log](https://github.com/acme/shop/actions/runs/5)</sub>",
        "text": null, "annotations_count": 0}, "check_suite": {"id": 1, "node_id":
        "MDpDaGVja1N1aXRlMQ", "head_branch": "main", "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-suites/1"}, "app":
        null, "pull_requests": []}]}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: http://127.0.0.1:35641/repos/maintainer/shop/commits/b24de47e870834b496f485bde3f879e9a91d4ce1/check-runs?filter=all&per_page=100
  response:
    body:
      string: '{"total_count": 3, "check_runs": [{"id": 3, "node_id": "MDpDaGVja1J1bjM",
        "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1", "name": "Ralph / critique",
        "status": "completed", "conclusion": "success", "started_at": null, "completed_at":
        "2027-01-02T11:28:25.599Z", "external_id": "cassette-454452", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-runs/3",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1/checks/3",
        "details_url": "https://github.com/acme/shop/actions/runs/5", "output": {"title":
        "2 of 2 points met", "summary": "> The discount is now taken off first.\n\n|
        Point | Finding |\n| :-- | :-- |\n| \u2705 Tax is charged on the discounted
        price | Reordered. `cart.py:9` |\n| \u2705 Totals are rounded once |  |\n\n<sub>A
        fresh, read-only agent compared the change with the request. It can veto,
        but it proves nothing.</sub>", "text": null, "annotations_count": 0}, "check_suite":
        {"id": 1, "node_id": "MDpDaGVja1N1aXRlMQ", "head_branch": "main", "head_sha":
        "b24de47e870834b496f485bde3f879e9a91d4ce1", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-suites/1"},
        "app": null, "pull_requests": []}, {"id": 2, "node_id": "MDpDaGVja1J1bjI",
        "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1", "name": "Ralph / proof",
        "status": "completed", "conclusion": "neutral", "started_at": null, "completed_at":
        "2027-01-02T11:28:25.598Z", "external_id": "cassette-454452", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-runs/2",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1/checks/2",
        "details_url": "https://github.com/acme/shop/actions/runs/5", "output": {"title":
        "Needs review: The base''s own tests", "summary": "On commit [`b24de47`](https://github.com/acme/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1),
        against the base [`bbbbbbb`](https://github.com/acme/shop/commit/bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb).\n\n|
        Step | Result |\n| :-- | :-- |\n| \u2705 Guards | No secret, conflict marker
        or protected path. |\n| \u2705 Tests | 14 passed. Ran `pytest`. |\n| \u2796
        Lint | No command was found. Set `commands.lint`. |\n| \u2705 Fails before,
        passes after | 1 test fails on the base and passes now. |\n| \u26a0\ufe0f
        The base''s own tests | 1 test was edited to match. |\n| \u2705 Canary | A
        planted failure was reported. |\n\n### Findings\n\n- `test_total`: Its old
        version fails.\n\n```diff\n@@ -4 +4 @@\n-    assert total(cart) == 110\n+    assert
        total(cart) == 108\n```\n\n### Not checked\n\n- Design, and any behaviour
        that no test covers.\n\n<details>\n<summary>Run it yourself</summary>\n\n```sh\ngit
        fetch origin b24de47e870834b496f485bde3f879e9a91d4ce1\ngit switch --detach
        FETCH_HEAD\npytest\n```\n\n</details>", "text": null, "annotations_count":
        1}, "check_suite": {"id": 1, "node_id": "MDpDaGVja1N1aXRlMQ", "head_branch":
        "main", "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-suites/1"},
        "app": null, "pull_requests": []}, {"id": 1, "node_id": "MDpDaGVja1J1bjE",
        "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1", "name": "Ralph / progress",
        "status": "completed", "conclusion": "neutral", "started_at": null, "completed_at":
        "2027-01-02T11:28:25.589Z", "external_id": "cassette-454452", "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-runs/1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1/checks/1",
        "details_url": "https://github.com/acme/shop/actions/runs/5", "output": {"title":
        "Needs review: test_total was edited to expect 108, and its old version fails.",
        "summary": "**Needs review.** `test_total` was edited to expect 108, and its
        old version fails.\n\nThe change is in #13 (commit [`b24de47`](https://github.com/acme/shop/commit/b24de47e870834b496f485bde3f879e9a91d4ce1)).\n\n**Next:**
        Check that point as you review. If you request changes, Ralph makes them.\n\n<sub>2
        attempts \u00b7 4 min \u00b7 \\$0.42 of \\$10 \u00b7 [Log](https://github.com/acme/shop/actions/runs/5)</sub>",
        "text": null, "annotations_count": 0}, "check_suite": {"id": 1, "node_id":
        "MDpDaGVja1N1aXRlMQ", "head_branch": "main", "head_sha": "b24de47e870834b496f485bde3f879e9a91d4ce1",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/check-suites/1"}, "app":
        null, "pull_requests": []}]}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
version: 1
