# Usage: unstored.sh EXCLUDES SUBMODULE...
# Lists what is in the current folder but not in git's index, one path on each line.
# `?` marks a file or folder that git doesn't track, and `M` a file that was edited inside a submodule.
excludes=$1
shift

untracked() {
    git -c core.quotePath=false ls-files --others --directory --no-empty-directory --exclude-from="$excludes"
}
marked() {
    while IFS= read -r path; do printf '%s%s\n' "$1" "$path"; done
}

untracked | marked '?'
unset GIT_DIR GIT_WORK_TREE
for folder; do
    if [ -e "$folder/.git" ]; then
        (cd "./$folder" && untracked | marked "?$folder/" && git diff --name-only HEAD | marked "M$folder/")
    elif [ -d "$folder" ]; then
        ls -A "./$folder" | marked "M$folder/"
    fi
done 2>/dev/null
exit 0
