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
    body:
      title: cassette-454452
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: POST
    uri: http://127.0.0.1:35641/repos/maintainer/shop/issues
  response:
    body:
      string: '{"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "repository_url":
        "http://127.0.0.1:35641/repos/maintainer/shop", "labels_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1/labels{/name}",
        "comments_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1/comments",
        "events_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1/events",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/issues/1", "id": 1, "node_id":
        "MDpJc3N1ZTE", "number": 1, "title": "cassette-454452", "user": {"login":
        "ralph[bot]", "id": 4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "labels":
        [], "state": "open", "state_reason": null, "locked": false, "active_lock_reason":
        null, "assignee": null, "assignees": [], "milestone": null, "comments": 0,
        "created_at": "2027-01-02T11:28:25.377Z", "updated_at": "2027-01-02T11:28:25.377Z",
        "closed_at": null, "closed_by": null, "body": null, "reactions": {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "timeline_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1/timeline",
        "performed_via_github_app": null, "author_association": "NONE"}'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/issues/1/comments?per_page=100
  response:
    body:
      string: '[]'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
- request:
    body:
      body: "<!-- ralph:status d9f138aa403b -->\n**Working.** The agent is making
        the change.\n\nAttempt 1 of 4 \xB7 4 min \xB7 \\$0.42 of \\$10 \xB7 [Live
        log](https://github.com/acme/shop/actions/runs/5)\n\nComment `/ralph <instruction>`
        to steer the agent, or `/ralph pause` or `/ralph stop`."
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: POST
    uri: http://127.0.0.1:35641/repos/maintainer/shop/issues/1/comments
  response:
    body:
      string: '{"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/issues/1#issuecomment-1",
        "issue_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "id":
        1, "node_id": "MDpJc3N1ZUNvbW1lbnQx", "user": {"login": "ralph[bot]", "id":
        4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "created_at":
        "2027-01-02T11:28:25.417Z", "updated_at": "2027-01-02T11:28:25.417Z", "author_association":
        "NONE", "body": "<!-- ralph:status d9f138aa403b -->\n**Working.** The agent
        is making the change.\n\nAttempt 1 of 4 \u00b7 4 min \u00b7 \\$0.42 of \\$10
        \u00b7 [Live log](https://github.com/acme/shop/actions/runs/5)\n\nComment
        `/ralph <instruction>` to steer the agent, or `/ralph pause` or `/ralph stop`.",
        "reactions": {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "performed_via_github_app": null}'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/issues/1/comments?per_page=100
  response:
    body:
      string: '[{"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/issues/1#issuecomment-1",
        "issue_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "id":
        1, "node_id": "MDpJc3N1ZUNvbW1lbnQx", "user": {"login": "ralph[bot]", "id":
        4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "created_at":
        "2027-01-02T11:28:25.417Z", "updated_at": "2027-01-02T11:28:25.417Z", "author_association":
        "NONE", "body": "<!-- ralph:status d9f138aa403b -->\n**Working.** The agent
        is making the change.\n\nAttempt 1 of 4 \u00b7 4 min \u00b7 \\$0.42 of \\$10
        \u00b7 [Live log](https://github.com/acme/shop/actions/runs/5)\n\nComment
        `/ralph <instruction>` to steer the agent, or `/ralph pause` or `/ralph stop`.",
        "reactions": {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "performed_via_github_app": null}]'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
- request:
    body:
      body: "<!-- ralph:status d06dcaaa8cb7 -->\n**Verified.** Ralph's last comment
        has the details.\n\n2 attempts \xB7 4 min \xB7 \\$0.42 of \\$10 \xB7 [Log](https://github.com/acme/shop/actions/runs/5)"
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: PATCH
    uri: http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1
  response:
    body:
      string: '{"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/issues/1#issuecomment-1",
        "issue_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "id":
        1, "node_id": "MDpJc3N1ZUNvbW1lbnQx", "user": {"login": "ralph[bot]", "id":
        4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "created_at":
        "2027-01-02T11:28:25.417Z", "updated_at": "2027-01-02T11:28:25.424Z", "author_association":
        "NONE", "body": "<!-- ralph:status d06dcaaa8cb7 -->\n**Verified.** Ralph''s
        last comment has the details.\n\n2 attempts \u00b7 4 min \u00b7 \\$0.42 of
        \\$10 \u00b7 [Log](https://github.com/acme/shop/actions/runs/5)", "reactions":
        {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "performed_via_github_app": null}'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/issues/1/comments?per_page=100
  response:
    body:
      string: '[{"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/issues/1#issuecomment-1",
        "issue_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "id":
        1, "node_id": "MDpJc3N1ZUNvbW1lbnQx", "user": {"login": "ralph[bot]", "id":
        4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "created_at":
        "2027-01-02T11:28:25.417Z", "updated_at": "2027-01-02T11:28:25.424Z", "author_association":
        "NONE", "body": "<!-- ralph:status d06dcaaa8cb7 -->\n**Verified.** Ralph''s
        last comment has the details.\n\n2 attempts \u00b7 4 min \u00b7 \\$0.42 of
        \\$10 \u00b7 [Log](https://github.com/acme/shop/actions/runs/5)", "reactions":
        {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "performed_via_github_app": null}]'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
- request:
    body:
      body: "<!-- ralph:end:run-1 -->\n**Verified.** Every step of the proof passed.\n\nThe
        work so far is kept in commit [`ccccccc`](https://github.com/acme/shop/compare/bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb...cccccccccccccccccccccccccccccccccccccccc),
        which is on no branch.\n\n**Next:** Review the pull request. If you request
        changes, Ralph makes them.\n\n<details>\n<summary>What Ralph ran</summary>\n\n|
        Step | Result |\n| :-- | :-- |\n| \u2705 Guards | No secret, conflict marker
        or protected path. |\n| \u2705 Tests | 14 passed. Ran `pytest`. |\n| \u2705
        Fails before, passes after | 1 test fails on the base and passes now. |\n|
        \u2705 The base's own tests | All 13 still pass. |\n| \u2705 Canary | A planted
        failure was reported. |\n| \u2705 Critic | A second agent compared the change
        with the request: 2 of 2 points met. |\n\n</details>\n\n<details>\n<summary>The
        critic's findings</summary>\n\n> The discount is now taken off first.\n\n|
        Point | Finding |\n| :-- | :-- |\n| \u2705 Tax is charged on the discounted
        price | Reordered. `cart.py:9` |\n| \u2705 Totals are rounded once |  |\n\n</details>\n\n<details>\n<summary>The
        agent's account (unverified)</summary>\n\n> Moved the discount ahead of the
        tax in `total()`.\n> Added a test.\n\n</details>\n\n<sub>2 attempts \xB7 4
        min \xB7 \\$0.42 of \\$10 \xB7 [Log](https://github.com/acme/shop/actions/runs/5)</sub>"
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: POST
    uri: http://127.0.0.1:35641/repos/maintainer/shop/issues/1/comments
  response:
    body:
      string: '{"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/2",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/issues/1#issuecomment-2",
        "issue_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "id":
        2, "node_id": "MDpJc3N1ZUNvbW1lbnQy", "user": {"login": "ralph[bot]", "id":
        4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "created_at":
        "2027-01-02T11:28:25.435Z", "updated_at": "2027-01-02T11:28:25.435Z", "author_association":
        "NONE", "body": "<!-- ralph:end:run-1 -->\n**Verified.** Every step of the
        proof passed.\n\nThe work so far is kept in commit [`ccccccc`](https://github.com/acme/shop/compare/bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb...cccccccccccccccccccccccccccccccccccccccc),
        which is on no branch.\n\n**Next:** Review the pull request. If you request
        changes, Ralph makes them.\n\n<details>\n<summary>What Ralph ran</summary>\n\n|
        Step | Result |\n| :-- | :-- |\n| \u2705 Guards | No secret, conflict marker
        or protected path. |\n| \u2705 Tests | 14 passed. Ran `pytest`. |\n| \u2705
        Fails before, passes after | 1 test fails on the base and passes now. |\n|
        \u2705 The base''s own tests | All 13 still pass. |\n| \u2705 Canary | A planted
        failure was reported. |\n| \u2705 Critic | A second agent compared the change
        with the request: 2 of 2 points met. |\n\n</details>\n\n<details>\n<summary>The
        critic''s findings</summary>\n\n> The discount is now taken off first.\n\n|
        Point | Finding |\n| :-- | :-- |\n| \u2705 Tax is charged on the discounted
        price | Reordered. `cart.py:9` |\n| \u2705 Totals are rounded once |  |\n\n</details>\n\n<details>\n<summary>The
        agent''s account (unverified)</summary>\n\n> Moved the discount ahead of the
        tax in `total()`.\n> Added a test.\n\n</details>\n\n<sub>2 attempts \u00b7
        4 min \u00b7 \\$0.42 of \\$10 \u00b7 [Log](https://github.com/acme/shop/actions/runs/5)</sub>",
        "reactions": {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/2/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "performed_via_github_app": null}'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/issues/1/comments?per_page=100
  response:
    body:
      string: '[{"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/issues/1#issuecomment-1",
        "issue_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "id":
        1, "node_id": "MDpJc3N1ZUNvbW1lbnQx", "user": {"login": "ralph[bot]", "id":
        4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "created_at":
        "2027-01-02T11:28:25.417Z", "updated_at": "2027-01-02T11:28:25.424Z", "author_association":
        "NONE", "body": "<!-- ralph:status d06dcaaa8cb7 -->\n**Verified.** Ralph''s
        last comment has the details.\n\n2 attempts \u00b7 4 min \u00b7 \\$0.42 of
        \\$10 \u00b7 [Log](https://github.com/acme/shop/actions/runs/5)", "reactions":
        {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "performed_via_github_app": null}, {"url":
        "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/2", "html_url":
        "http://127.0.0.1:35641/maintainer/shop/issues/1#issuecomment-2", "issue_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "id": 2, "node_id":
        "MDpJc3N1ZUNvbW1lbnQy", "user": {"login": "ralph[bot]", "id": 4, "node_id":
        "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]", "gravatar_id":
        "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url": "http://127.0.0.1:35641/ralph[bot]",
        "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers", "following_url":
        "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}", "gists_url":
        "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "created_at":
        "2027-01-02T11:28:25.435Z", "updated_at": "2027-01-02T11:28:25.435Z", "author_association":
        "NONE", "body": "<!-- ralph:end:run-1 -->\n**Verified.** Every step of the
        proof passed.\n\nThe work so far is kept in commit [`ccccccc`](https://github.com/acme/shop/compare/bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb...cccccccccccccccccccccccccccccccccccccccc),
        which is on no branch.\n\n**Next:** Review the pull request. If you request
        changes, Ralph makes them.\n\n<details>\n<summary>What Ralph ran</summary>\n\n|
        Step | Result |\n| :-- | :-- |\n| \u2705 Guards | No secret, conflict marker
        or protected path. |\n| \u2705 Tests | 14 passed. Ran `pytest`. |\n| \u2705
        Fails before, passes after | 1 test fails on the base and passes now. |\n|
        \u2705 The base''s own tests | All 13 still pass. |\n| \u2705 Canary | A planted
        failure was reported. |\n| \u2705 Critic | A second agent compared the change
        with the request: 2 of 2 points met. |\n\n</details>\n\n<details>\n<summary>The
        critic''s findings</summary>\n\n> The discount is now taken off first.\n\n|
        Point | Finding |\n| :-- | :-- |\n| \u2705 Tax is charged on the discounted
        price | Reordered. `cart.py:9` |\n| \u2705 Totals are rounded once |  |\n\n</details>\n\n<details>\n<summary>The
        agent''s account (unverified)</summary>\n\n> Moved the discount ahead of the
        tax in `total()`.\n> Added a test.\n\n</details>\n\n<sub>2 attempts \u00b7
        4 min \u00b7 \\$0.42 of \\$10 \u00b7 [Log](https://github.com/acme/shop/actions/runs/5)</sub>",
        "reactions": {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/2/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "performed_via_github_app": null}]'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/issues/1/comments?per_page=100
  response:
    body:
      string: '[{"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/issues/1#issuecomment-1",
        "issue_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "id":
        1, "node_id": "MDpJc3N1ZUNvbW1lbnQx", "user": {"login": "ralph[bot]", "id":
        4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "created_at":
        "2027-01-02T11:28:25.417Z", "updated_at": "2027-01-02T11:28:25.424Z", "author_association":
        "NONE", "body": "<!-- ralph:status d06dcaaa8cb7 -->\n**Verified.** Ralph''s
        last comment has the details.\n\n2 attempts \u00b7 4 min \u00b7 \\$0.42 of
        \\$10 \u00b7 [Log](https://github.com/acme/shop/actions/runs/5)", "reactions":
        {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "performed_via_github_app": null}, {"url":
        "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/2", "html_url":
        "http://127.0.0.1:35641/maintainer/shop/issues/1#issuecomment-2", "issue_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "id": 2, "node_id":
        "MDpJc3N1ZUNvbW1lbnQy", "user": {"login": "ralph[bot]", "id": 4, "node_id":
        "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]", "gravatar_id":
        "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url": "http://127.0.0.1:35641/ralph[bot]",
        "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers", "following_url":
        "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}", "gists_url":
        "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "created_at":
        "2027-01-02T11:28:25.435Z", "updated_at": "2027-01-02T11:28:25.435Z", "author_association":
        "NONE", "body": "<!-- ralph:end:run-1 -->\n**Verified.** Every step of the
        proof passed.\n\nThe work so far is kept in commit [`ccccccc`](https://github.com/acme/shop/compare/bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb...cccccccccccccccccccccccccccccccccccccccc),
        which is on no branch.\n\n**Next:** Review the pull request. If you request
        changes, Ralph makes them.\n\n<details>\n<summary>What Ralph ran</summary>\n\n|
        Step | Result |\n| :-- | :-- |\n| \u2705 Guards | No secret, conflict marker
        or protected path. |\n| \u2705 Tests | 14 passed. Ran `pytest`. |\n| \u2705
        Fails before, passes after | 1 test fails on the base and passes now. |\n|
        \u2705 The base''s own tests | All 13 still pass. |\n| \u2705 Canary | A planted
        failure was reported. |\n| \u2705 Critic | A second agent compared the change
        with the request: 2 of 2 points met. |\n\n</details>\n\n<details>\n<summary>The
        critic''s findings</summary>\n\n> The discount is now taken off first.\n\n|
        Point | Finding |\n| :-- | :-- |\n| \u2705 Tax is charged on the discounted
        price | Reordered. `cart.py:9` |\n| \u2705 Totals are rounded once |  |\n\n</details>\n\n<details>\n<summary>The
        agent''s account (unverified)</summary>\n\n> Moved the discount ahead of the
        tax in `total()`.\n> Added a test.\n\n</details>\n\n<sub>2 attempts \u00b7
        4 min \u00b7 \\$0.42 of \\$10 \u00b7 [Log](https://github.com/acme/shop/actions/runs/5)</sub>",
        "reactions": {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/2/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "performed_via_github_app": null}]'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/issues/1/comments?per_page=100
  response:
    body:
      string: '[{"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/issues/1#issuecomment-1",
        "issue_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "id":
        1, "node_id": "MDpJc3N1ZUNvbW1lbnQx", "user": {"login": "ralph[bot]", "id":
        4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "created_at":
        "2027-01-02T11:28:25.417Z", "updated_at": "2027-01-02T11:28:25.424Z", "author_association":
        "NONE", "body": "<!-- ralph:status d06dcaaa8cb7 -->\n**Verified.** Ralph''s
        last comment has the details.\n\n2 attempts \u00b7 4 min \u00b7 \\$0.42 of
        \\$10 \u00b7 [Log](https://github.com/acme/shop/actions/runs/5)", "reactions":
        {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/1/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "performed_via_github_app": null}, {"url":
        "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/2", "html_url":
        "http://127.0.0.1:35641/maintainer/shop/issues/1#issuecomment-2", "issue_url":
        "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "id": 2, "node_id":
        "MDpJc3N1ZUNvbW1lbnQy", "user": {"login": "ralph[bot]", "id": 4, "node_id":
        "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]", "gravatar_id":
        "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url": "http://127.0.0.1:35641/ralph[bot]",
        "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers", "following_url":
        "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}", "gists_url":
        "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "created_at":
        "2027-01-02T11:28:25.435Z", "updated_at": "2027-01-02T11:28:25.435Z", "author_association":
        "NONE", "body": "<!-- ralph:end:run-1 -->\n**Verified.** Every step of the
        proof passed.\n\nThe work so far is kept in commit [`ccccccc`](https://github.com/acme/shop/compare/bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb...cccccccccccccccccccccccccccccccccccccccc),
        which is on no branch.\n\n**Next:** Review the pull request. If you request
        changes, Ralph makes them.\n\n<details>\n<summary>What Ralph ran</summary>\n\n|
        Step | Result |\n| :-- | :-- |\n| \u2705 Guards | No secret, conflict marker
        or protected path. |\n| \u2705 Tests | 14 passed. Ran `pytest`. |\n| \u2705
        Fails before, passes after | 1 test fails on the base and passes now. |\n|
        \u2705 The base''s own tests | All 13 still pass. |\n| \u2705 Canary | A planted
        failure was reported. |\n| \u2705 Critic | A second agent compared the change
        with the request: 2 of 2 points met. |\n\n</details>\n\n<details>\n<summary>The
        critic''s findings</summary>\n\n> The discount is now taken off first.\n\n|
        Point | Finding |\n| :-- | :-- |\n| \u2705 Tax is charged on the discounted
        price | Reordered. `cart.py:9` |\n| \u2705 Totals are rounded once |  |\n\n</details>\n\n<details>\n<summary>The
        agent''s account (unverified)</summary>\n\n> Moved the discount ahead of the
        tax in `total()`.\n> Added a test.\n\n</details>\n\n<sub>2 attempts \u00b7
        4 min \u00b7 \\$0.42 of \\$10 \u00b7 [Log](https://github.com/acme/shop/actions/runs/5)</sub>",
        "reactions": {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/comments/2/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "performed_via_github_app": null}]'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/issues/1
  response:
    body:
      string: '{"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1", "repository_url":
        "http://127.0.0.1:35641/repos/maintainer/shop", "labels_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1/labels{/name}",
        "comments_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1/comments",
        "events_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1/events",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/issues/1", "id": 1, "node_id":
        "MDpJc3N1ZTE", "number": 1, "title": "cassette-454452", "user": {"login":
        "ralph[bot]", "id": 4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "labels":
        [], "state": "open", "state_reason": null, "locked": false, "active_lock_reason":
        null, "assignee": null, "assignees": [], "milestone": null, "comments": 2,
        "created_at": "2027-01-02T11:28:25.377Z", "updated_at": "2027-01-02T11:28:25.435Z",
        "closed_at": null, "closed_by": null, "body": null, "reactions": {"url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1/reactions",
        "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0,
        "heart": 0, "rocket": 0, "eyes": 0}, "timeline_url": "http://127.0.0.1:35641/repos/maintainer/shop/issues/1/timeline",
        "performed_via_github_app": null, "author_association": "NONE"}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
version: 1
