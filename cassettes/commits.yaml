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
        "created_at": "2027-01-02T11:28:24.583Z", "updated_at": "2027-01-02T11:28:24.590Z",
        "pushed_at": "2027-01-02T11:28:24.583Z", "git_url": "git://127.0.0.1:35641/maintainer/shop.git",
        "ssh_url": "git@127.0.0.1:35641:maintainer/shop.git", "clone_url": "http://127.0.0.1:35641/maintainer/shop.git",
        "svn_url": "http://127.0.0.1:35641/maintainer/shop", "homepage": null, "size":
        1, "stargazers_count": 0, "watchers_count": 0, "language": null, "has_issues":
        true, "has_projects": true, "has_downloads": true, "has_wiki": true, "has_pages":
        false, "has_discussions": false, "forks_count": 0, "mirror_url": null, "archived":
        false, "disabled": false, "open_issues_count": 0, "license": null, "allow_forking":
        true, "is_template": false, "topics": [], "visibility": "public", "forks":
        0, "open_issues": 0, "watchers": 0, "default_branch": "main", "permissions":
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
    body:
      content: AP8=
      encoding: base64
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: POST
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/blobs
  response:
    body:
      string: '{"sha": "ba01f6b05bdbb386b35f4d086e268c5d422cafb9", "node_id": "MDpCbG9iMg",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/blobs/ba01f6b05bdbb386b35f4d086e268c5d422cafb9",
        "size": 2}'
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
      base_tree: d13387246fd10217f8f14d9a27cb09c37dcce693
      tree:
      - mode: '100644'
        path: binary
        sha: ba01f6b05bdbb386b35f4d086e268c5d422cafb9
        type: blob
      - content: "caf\xE9\n"
        mode: '100644'
        path: text.txt
        type: blob
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: POST
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/trees
  response:
    body:
      string: '{"sha": "bda4882d153c39f19b0c23bcefc55dc701428efe", "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/trees/bda4882d153c39f19b0c23bcefc55dc701428efe",
        "tree": [{"path": "binary", "mode": "100644", "type": "blob", "sha": "ba01f6b05bdbb386b35f4d086e268c5d422cafb9",
        "size": 2}, {"path": "README.md", "mode": "100644", "type": "blob", "sha":
        "310f3980a081a8b4db0c21b53c3994c75fb2e367", "size": 7}, {"path": "text.txt",
        "mode": "100644", "type": "blob", "sha": "572eb43fe8e34fb87d01c69e01151ff696022924",
        "size": 6}], "truncated": false}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 201
      message: Created
- request:
    body:
      message: Add two files
      parents:
      - db73170c7b6b6bf6625288e6847e6b47883197f6
      tree: bda4882d153c39f19b0c23bcefc55dc701428efe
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
      string: '{"sha": "372b53e582d1b0053f04712346255e4a66d2af19", "node_id": "MDpDb21taXQy",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/372b53e582d1b0053f04712346255e4a66d2af19",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/372b53e582d1b0053f04712346255e4a66d2af19",
        "author": {"name": "Ralph", "email": "1+ralph[bot]@users.noreply.github.com",
        "date": "2027-01-02T11:28:25.185Z"}, "committer": {"name": "Ralph", "email":
        "1+ralph[bot]@users.noreply.github.com", "date": "2027-01-02T11:28:25.185Z"},
        "message": "Add two files", "tree": {"sha": "bda4882d153c39f19b0c23bcefc55dc701428efe",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/trees/bda4882d153c39f19b0c23bcefc55dc701428efe"},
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/ref/heads/ralph/cassette-454452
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
      ref: refs/heads/ralph/cassette-454452
      sha: 372b53e582d1b0053f04712346255e4a66d2af19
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
      string: '{"ref": "refs/heads/ralph/cassette-454452", "node_id": "MDpSZWYy",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/ref/heads/ralph/cassette-454452",
        "object": {"type": "commit", "sha": "372b53e582d1b0053f04712346255e4a66d2af19",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/372b53e582d1b0053f04712346255e4a66d2af19"}}'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/commits/372b53e582d1b0053f04712346255e4a66d2af19
  response:
    body:
      string: '{"sha": "372b53e582d1b0053f04712346255e4a66d2af19", "node_id": "MDpDb21taXQy",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/372b53e582d1b0053f04712346255e4a66d2af19",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/372b53e582d1b0053f04712346255e4a66d2af19",
        "author": {"name": "Ralph", "email": "1+ralph[bot]@users.noreply.github.com",
        "date": "2027-01-02T11:28:25.185Z"}, "committer": {"name": "Ralph", "email":
        "1+ralph[bot]@users.noreply.github.com", "date": "2027-01-02T11:28:25.185Z"},
        "message": "Add two files", "tree": {"sha": "bda4882d153c39f19b0c23bcefc55dc701428efe",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/trees/bda4882d153c39f19b0c23bcefc55dc701428efe"},
        "parents": [{"sha": "db73170c7b6b6bf6625288e6847e6b47883197f6", "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/db73170c7b6b6bf6625288e6847e6b47883197f6",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/db73170c7b6b6bf6625288e6847e6b47883197f6"}],
        "verification": {"verified": false, "reason": "unsigned", "signature": null,
        "payload": null, "verified_at": null}}'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/trees/bda4882d153c39f19b0c23bcefc55dc701428efe
  response:
    body:
      string: '{"sha": "bda4882d153c39f19b0c23bcefc55dc701428efe", "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/trees/bda4882d153c39f19b0c23bcefc55dc701428efe",
        "tree": [{"path": "binary", "mode": "100644", "type": "blob", "sha": "ba01f6b05bdbb386b35f4d086e268c5d422cafb9",
        "size": 2}, {"path": "README.md", "mode": "100644", "type": "blob", "sha":
        "310f3980a081a8b4db0c21b53c3994c75fb2e367", "size": 7}, {"path": "text.txt",
        "mode": "100644", "type": "blob", "sha": "572eb43fe8e34fb87d01c69e01151ff696022924",
        "size": 6}], "truncated": false}'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/contents/text.txt?ref=ralph%2Fcassette-454452
  response:
    body:
      string: '{"type": "file", "size": 6, "name": "text.txt", "path": "text.txt",
        "sha": "572eb43fe8e34fb87d01c69e01151ff696022924", "url": "http://127.0.0.1:35641/repos/maintainer/shop/contents/text.txt?ref=ralph%2Fcassette-454452",
        "git_url": "http://127.0.0.1:35641/repos/maintainer/shop/git/blobs/572eb43fe8e34fb87d01c69e01151ff696022924",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/blob/ralph%2Fcassette-454452/text.txt",
        "download_url": null, "_links": {"self": "http://127.0.0.1:35641/repos/maintainer/shop/contents/text.txt?ref=ralph%2Fcassette-454452",
        "git": "http://127.0.0.1:35641/repos/maintainer/shop/git/blobs/572eb43fe8e34fb87d01c69e01151ff696022924",
        "html": "http://127.0.0.1:35641/maintainer/shop/blob/ralph%2Fcassette-454452/text.txt"},
        "content": "Y2Fmw6kK", "encoding": "base64"}'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/contents/binary?ref=ralph%2Fcassette-454452
  response:
    body:
      string: '{"type": "file", "size": 2, "name": "binary", "path": "binary", "sha":
        "ba01f6b05bdbb386b35f4d086e268c5d422cafb9", "url": "http://127.0.0.1:35641/repos/maintainer/shop/contents/binary?ref=ralph%2Fcassette-454452",
        "git_url": "http://127.0.0.1:35641/repos/maintainer/shop/git/blobs/ba01f6b05bdbb386b35f4d086e268c5d422cafb9",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/blob/ralph%2Fcassette-454452/binary",
        "download_url": null, "_links": {"self": "http://127.0.0.1:35641/repos/maintainer/shop/contents/binary?ref=ralph%2Fcassette-454452",
        "git": "http://127.0.0.1:35641/repos/maintainer/shop/git/blobs/ba01f6b05bdbb386b35f4d086e268c5d422cafb9",
        "html": "http://127.0.0.1:35641/maintainer/shop/blob/ralph%2Fcassette-454452/binary"},
        "content": "AP8=", "encoding": "base64"}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 200
      message: OK
- request:
    body:
      base_tree: bda4882d153c39f19b0c23bcefc55dc701428efe
      tree:
      - mode: '100644'
        path: binary
        sha: null
        type: blob
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: POST
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/trees
  response:
    body:
      string: '{"sha": "359a10ebf5e7675f7083530685c83e976249d7e6", "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/trees/359a10ebf5e7675f7083530685c83e976249d7e6",
        "tree": [{"path": "README.md", "mode": "100644", "type": "blob", "sha": "310f3980a081a8b4db0c21b53c3994c75fb2e367",
        "size": 7}, {"path": "text.txt", "mode": "100644", "type": "blob", "sha":
        "572eb43fe8e34fb87d01c69e01151ff696022924", "size": 6}], "truncated": false}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 201
      message: Created
- request:
    body:
      message: Delete one
      parents:
      - 372b53e582d1b0053f04712346255e4a66d2af19
      tree: 359a10ebf5e7675f7083530685c83e976249d7e6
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
      string: '{"sha": "c034e0e6b3d4aca164233f65f3788152c2a05598", "node_id": "MDpDb21taXQz",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/c034e0e6b3d4aca164233f65f3788152c2a05598",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/c034e0e6b3d4aca164233f65f3788152c2a05598",
        "author": {"name": "Ralph", "email": "1+ralph[bot]@users.noreply.github.com",
        "date": "2027-01-02T11:28:25.233Z"}, "committer": {"name": "Ralph", "email":
        "1+ralph[bot]@users.noreply.github.com", "date": "2027-01-02T11:28:25.233Z"},
        "message": "Delete one", "tree": {"sha": "359a10ebf5e7675f7083530685c83e976249d7e6",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/trees/359a10ebf5e7675f7083530685c83e976249d7e6"},
        "parents": [{"sha": "372b53e582d1b0053f04712346255e4a66d2af19", "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/372b53e582d1b0053f04712346255e4a66d2af19",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/372b53e582d1b0053f04712346255e4a66d2af19"}],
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/ref/heads/ralph/cassette-454452
  response:
    body:
      string: '{"ref": "refs/heads/ralph/cassette-454452", "node_id": "MDpSZWYy",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/ref/heads/ralph/cassette-454452",
        "object": {"type": "commit", "sha": "372b53e582d1b0053f04712346255e4a66d2af19",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/372b53e582d1b0053f04712346255e4a66d2af19"}}'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598?per_page=1&page=2
  response:
    body:
      string: '{"url": "http://127.0.0.1:35641/repos/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598",
        "permalink_url": "http://127.0.0.1:35641/maintainer/shop/compare/372b53e582d1...c034e0e6b3d4",
        "diff_url": "http://127.0.0.1:35641/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598.diff",
        "patch_url": "http://127.0.0.1:35641/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598.patch",
        "base_commit": {"sha": "372b53e582d1b0053f04712346255e4a66d2af19", "node_id":
        "MDpDb21taXQy", "commit": {"author": {"name": "Ralph", "email": "1+ralph[bot]@users.noreply.github.com",
        "date": "2027-01-02T11:28:25.185Z"}, "committer": {"name": "Ralph", "email":
        "1+ralph[bot]@users.noreply.github.com", "date": "2027-01-02T11:28:25.185Z"},
        "message": "Add two files", "tree": {"sha": "bda4882d153c39f19b0c23bcefc55dc701428efe",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/trees/bda4882d153c39f19b0c23bcefc55dc701428efe"},
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/372b53e582d1b0053f04712346255e4a66d2af19",
        "comment_count": 0, "verification": {"verified": false, "reason": "unsigned",
        "signature": null, "payload": null, "verified_at": null}}, "url": "http://127.0.0.1:35641/repos/maintainer/shop/commits/372b53e582d1b0053f04712346255e4a66d2af19",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/372b53e582d1b0053f04712346255e4a66d2af19",
        "comments_url": "http://127.0.0.1:35641/repos/maintainer/shop/commits/372b53e582d1b0053f04712346255e4a66d2af19/comments",
        "author": {"login": "ralph[bot]", "id": 4, "node_id": "MDpCb3Q0", "avatar_url":
        "http://127.0.0.1:35641/avatars/u/ralph[bot]", "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]",
        "html_url": "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "committer":
        {"login": "ralph[bot]", "id": 4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "parents":
        [{"sha": "db73170c7b6b6bf6625288e6847e6b47883197f6", "url": "http://127.0.0.1:35641/repos/maintainer/shop/commits/db73170c7b6b6bf6625288e6847e6b47883197f6",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/db73170c7b6b6bf6625288e6847e6b47883197f6"}]},
        "merge_base_commit": {"sha": "372b53e582d1b0053f04712346255e4a66d2af19", "node_id":
        "MDpDb21taXQy", "commit": {"author": {"name": "Ralph", "email": "1+ralph[bot]@users.noreply.github.com",
        "date": "2027-01-02T11:28:25.185Z"}, "committer": {"name": "Ralph", "email":
        "1+ralph[bot]@users.noreply.github.com", "date": "2027-01-02T11:28:25.185Z"},
        "message": "Add two files", "tree": {"sha": "bda4882d153c39f19b0c23bcefc55dc701428efe",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/trees/bda4882d153c39f19b0c23bcefc55dc701428efe"},
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/372b53e582d1b0053f04712346255e4a66d2af19",
        "comment_count": 0, "verification": {"verified": false, "reason": "unsigned",
        "signature": null, "payload": null, "verified_at": null}}, "url": "http://127.0.0.1:35641/repos/maintainer/shop/commits/372b53e582d1b0053f04712346255e4a66d2af19",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/372b53e582d1b0053f04712346255e4a66d2af19",
        "comments_url": "http://127.0.0.1:35641/repos/maintainer/shop/commits/372b53e582d1b0053f04712346255e4a66d2af19/comments",
        "author": {"login": "ralph[bot]", "id": 4, "node_id": "MDpCb3Q0", "avatar_url":
        "http://127.0.0.1:35641/avatars/u/ralph[bot]", "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]",
        "html_url": "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "committer":
        {"login": "ralph[bot]", "id": 4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "parents":
        [{"sha": "db73170c7b6b6bf6625288e6847e6b47883197f6", "url": "http://127.0.0.1:35641/repos/maintainer/shop/commits/db73170c7b6b6bf6625288e6847e6b47883197f6",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/db73170c7b6b6bf6625288e6847e6b47883197f6"}]},
        "status": "ahead", "ahead_by": 1, "behind_by": 0, "total_commits": 1, "commits":
        [], "files": []}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
      Link:
      - <http://127.0.0.1:35641/repos/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598?per_page=1&page=1>;
        rel="first", <http://127.0.0.1:35641/repos/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598?per_page=1&page=1>;
        rel="prev"
    status:
      code: 200
      message: OK
- request:
    body:
      force: false
      sha: c034e0e6b3d4aca164233f65f3788152c2a05598
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: PATCH
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/refs/heads/ralph/cassette-454452
  response:
    body:
      string: '{"ref": "refs/heads/ralph/cassette-454452", "node_id": "MDpSZWYy",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/ref/heads/ralph/cassette-454452",
        "object": {"type": "commit", "sha": "c034e0e6b3d4aca164233f65f3788152c2a05598",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/c034e0e6b3d4aca164233f65f3788152c2a05598"}}'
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/contents/binary?ref=ralph%2Fcassette-454452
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
    uri: http://127.0.0.1:35641/repos/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598?per_page=1&page=2
  response:
    body:
      string: '{"url": "http://127.0.0.1:35641/repos/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598",
        "permalink_url": "http://127.0.0.1:35641/maintainer/shop/compare/372b53e582d1...c034e0e6b3d4",
        "diff_url": "http://127.0.0.1:35641/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598.diff",
        "patch_url": "http://127.0.0.1:35641/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598.patch",
        "base_commit": {"sha": "372b53e582d1b0053f04712346255e4a66d2af19", "node_id":
        "MDpDb21taXQy", "commit": {"author": {"name": "Ralph", "email": "1+ralph[bot]@users.noreply.github.com",
        "date": "2027-01-02T11:28:25.185Z"}, "committer": {"name": "Ralph", "email":
        "1+ralph[bot]@users.noreply.github.com", "date": "2027-01-02T11:28:25.185Z"},
        "message": "Add two files", "tree": {"sha": "bda4882d153c39f19b0c23bcefc55dc701428efe",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/trees/bda4882d153c39f19b0c23bcefc55dc701428efe"},
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/372b53e582d1b0053f04712346255e4a66d2af19",
        "comment_count": 0, "verification": {"verified": false, "reason": "unsigned",
        "signature": null, "payload": null, "verified_at": null}}, "url": "http://127.0.0.1:35641/repos/maintainer/shop/commits/372b53e582d1b0053f04712346255e4a66d2af19",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/372b53e582d1b0053f04712346255e4a66d2af19",
        "comments_url": "http://127.0.0.1:35641/repos/maintainer/shop/commits/372b53e582d1b0053f04712346255e4a66d2af19/comments",
        "author": {"login": "ralph[bot]", "id": 4, "node_id": "MDpCb3Q0", "avatar_url":
        "http://127.0.0.1:35641/avatars/u/ralph[bot]", "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]",
        "html_url": "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "committer":
        {"login": "ralph[bot]", "id": 4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "parents":
        [{"sha": "db73170c7b6b6bf6625288e6847e6b47883197f6", "url": "http://127.0.0.1:35641/repos/maintainer/shop/commits/db73170c7b6b6bf6625288e6847e6b47883197f6",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/db73170c7b6b6bf6625288e6847e6b47883197f6"}]},
        "merge_base_commit": {"sha": "372b53e582d1b0053f04712346255e4a66d2af19", "node_id":
        "MDpDb21taXQy", "commit": {"author": {"name": "Ralph", "email": "1+ralph[bot]@users.noreply.github.com",
        "date": "2027-01-02T11:28:25.185Z"}, "committer": {"name": "Ralph", "email":
        "1+ralph[bot]@users.noreply.github.com", "date": "2027-01-02T11:28:25.185Z"},
        "message": "Add two files", "tree": {"sha": "bda4882d153c39f19b0c23bcefc55dc701428efe",
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/trees/bda4882d153c39f19b0c23bcefc55dc701428efe"},
        "url": "http://127.0.0.1:35641/repos/maintainer/shop/git/commits/372b53e582d1b0053f04712346255e4a66d2af19",
        "comment_count": 0, "verification": {"verified": false, "reason": "unsigned",
        "signature": null, "payload": null, "verified_at": null}}, "url": "http://127.0.0.1:35641/repos/maintainer/shop/commits/372b53e582d1b0053f04712346255e4a66d2af19",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/372b53e582d1b0053f04712346255e4a66d2af19",
        "comments_url": "http://127.0.0.1:35641/repos/maintainer/shop/commits/372b53e582d1b0053f04712346255e4a66d2af19/comments",
        "author": {"login": "ralph[bot]", "id": 4, "node_id": "MDpCb3Q0", "avatar_url":
        "http://127.0.0.1:35641/avatars/u/ralph[bot]", "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]",
        "html_url": "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "committer":
        {"login": "ralph[bot]", "id": 4, "node_id": "MDpCb3Q0", "avatar_url": "http://127.0.0.1:35641/avatars/u/ralph[bot]",
        "gravatar_id": "", "url": "http://127.0.0.1:35641/users/ralph[bot]", "html_url":
        "http://127.0.0.1:35641/ralph[bot]", "followers_url": "http://127.0.0.1:35641/users/ralph[bot]/followers",
        "following_url": "http://127.0.0.1:35641/users/ralph[bot]/following{/other_user}",
        "gists_url": "http://127.0.0.1:35641/users/ralph[bot]/gists{/gist_id}", "starred_url":
        "http://127.0.0.1:35641/users/ralph[bot]/starred{/owner}{/repo}", "subscriptions_url":
        "http://127.0.0.1:35641/users/ralph[bot]/subscriptions", "organizations_url":
        "http://127.0.0.1:35641/users/ralph[bot]/orgs", "repos_url": "http://127.0.0.1:35641/users/ralph[bot]/repos",
        "events_url": "http://127.0.0.1:35641/users/ralph[bot]/events{/privacy}",
        "received_events_url": "http://127.0.0.1:35641/users/ralph[bot]/received_events",
        "type": "Bot", "site_admin": false, "user_view_type": "public"}, "parents":
        [{"sha": "db73170c7b6b6bf6625288e6847e6b47883197f6", "url": "http://127.0.0.1:35641/repos/maintainer/shop/commits/db73170c7b6b6bf6625288e6847e6b47883197f6",
        "html_url": "http://127.0.0.1:35641/maintainer/shop/commit/db73170c7b6b6bf6625288e6847e6b47883197f6"}]},
        "status": "ahead", "ahead_by": 1, "behind_by": 0, "total_commits": 1, "commits":
        [], "files": []}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
      Link:
      - <http://127.0.0.1:35641/repos/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598?per_page=1&page=1>;
        rel="first", <http://127.0.0.1:35641/repos/maintainer/shop/compare/372b53e582d1b0053f04712346255e4a66d2af19...c034e0e6b3d4aca164233f65f3788152c2a05598?per_page=1&page=1>;
        rel="prev"
    status:
      code: 200
      message: OK
- request:
    body:
      force: false
      sha: 372b53e582d1b0053f04712346255e4a66d2af19
    headers:
      Accept:
      - application/vnd.github+json
      User-Agent:
      - ralph-github-app
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: PATCH
    uri: http://127.0.0.1:35641/repos/maintainer/shop/git/refs/heads/ralph/cassette-454452
  response:
    body:
      string: '{"message": "Update is not a fast-forward", "documentation_url": "https://emulate.dev/github"}'
    headers:
      Content-Type:
      - application/json; charset=UTF-8
    status:
      code: 422
      message: Unprocessable Entity
version: 1
