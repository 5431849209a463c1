# Usage: snapshot.sh START HOOK SUBMODULE...
# Bundles the files in the current folder as a child of START. GIT_DIR is Ralph's own, so it doesn't matter what
# the agent did to the worktree's .git.
set -e
start=$1 hook=$2 list=$GIT_DIR/untracked
shift 2

stage() {
    for _ in 1 2 3 4 5 6 7 8; do
        git ls-files --others --exclude-standard >"$list"
        grep -qE '/$|/pyvenv\.cfg$|/CACHEDIR\.TAG$' "$list" || break
        # Virtual environments and caches declare themselves, whatever their names.
        sed -nE 's,[][*?\\],\\&,g; s,^(.*/)(pyvenv\.cfg|CACHEDIR\.TAG)$,/\1,p' "$list" |
            grep -vxFf "$GIT_DIR/tracked-folders" >>"$GIT_DIR/info/exclude" || :
        grep -q '/$' "$list" || break
        # Git would record a nested repository as a submodule, unless the index already has a file in it.
        empty=$(git hash-object -w --stdin </dev/null)
        sed -n "s,.*/\$,100644 $empty	&.ralph-placeholder,p" "$list" | git update-index --index-info
    done
    git add --all
}

run_hook() {
    if [ -x "$hook" ]; then "$hook"; else sh -e "$hook"; fi
}

# The index of the last snapshot spares reading the files that are as they were then.
git read-tree --reset "$start" 2>/dev/null || { rm -rf "$GIT_DIR/index" && git read-tree "$start"; }
git update-index -q --refresh >/dev/null || :
stage
if [ -n "$hook" ] && [ -f "$hook" ] && ! git diff-index --cached --quiet "$start"; then
    # A formatter fails when it has changed something. Only a second failure is a complaint.
    if ! run_hook >/dev/null 2>&1 </dev/null; then
        stage
        run_hook >"$GIT_DIR/hook.log" 2>&1 </dev/null || mv "$GIT_DIR/hook.log" "$GIT_DIR/hook-failed.log"
    fi
    stage
fi
sh "${0%/*}/unstored.sh" "$GIT_DIR/info/exclude" "$@" >"$GIT_DIR/unstored"
tree=$(git write-tree)
git commit-tree -p "$start" -m Snapshot "$tree" >"$GIT_DIR/refs/snapshot"
git bundle create --quiet "$GIT_DIR/bundle" "$start..refs/snapshot"
