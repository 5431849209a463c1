#!/bin/sh
# Stands first on PATH under a program's name, makes that program report each test, and hands over to it.
name=${0##*/}
probe=${0%/bin/*}

real=
IFS=:
for folder in $PATH; do
  if [ "$folder" != "${0%/*}" ] && [ -x "$folder/$name" ] && [ ! -d "$folder/$name" ]; then
    real=$folder/$name
    break
  fi
done
unset IFS
if [ -z "$real" ]; then
  echo "$name: command not found" >&2
  exit 127
fi

# A test run that a test has started is not the suite's. A version manager's own shim may call this one again.
if [ -n "$RALPH_REPORTING" ] || [ "$RALPH_SHIM" = "$$" ]; then
  PATH=$(printf %s ":$PATH:" | sed "s|:${0%/*}:|:|g; s|^:||; s|:\$||")
  exec "$name" "$@"
fi
export RALPH_SHIM=$$

only=
[ -f "$probe/only.$name" ] && read -r only <"$probe/only.$name"
report=$probe/out/$$.$name

recorded() {
  { RALPH_REPORTING=1 "$real" "$@" 2>&1; echo $? >"$report.exit"; } | tee "$report"
}

case $name:$1 in
go:test)
  shift
  case " $* " in
  *" -json "*) recorded test -count=1 "$@" ${only:+"-run=$only"} ;;
  *) recorded test -json -count=1 "$@" -failfast=false ${only:+"-run=$only"} |
    sed -e '/^{.*"Action":/!b' -e '/"Output":"/!d' -e 's/.*"Output":"//; s/\\n"[,}].*$//; s/\\t/	/g; s/\\"/"/g' ;;
  esac
  exit "$(cat "$report.exit")"
  ;;
cargo:*)
  case " $1 $2 " in
  " test "* | " t "* | " +"*" test ") ;;
  *) exec "$real" "$@" ;;
  esac
  added=
  separator=--
  for word; do
    shift
    case $word in
    -q | --quiet | --no-fail-fast) continue ;;
    --) separator= ;;
    esac
    set -- "$@" "$word"
    case $added:$word in :test | :t) added=1 && set -- "$@" --no-fail-fast ;; esac
  done
  CARGO_TERM_QUIET=false CARGO_TERM_COLOR=never recorded "$@" ${only:+$separator $only}
  exit "$(cat "$report.exit")"
  ;;
mvn:*)
  exec "$real" ${only:+"-Dtest=$only" -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false} "$@"
  ;;
esac

# Commands often set these two variables themselves.
case :$PYTHONPATH: in
*":$probe:"*) ;;
*) export PYTHONPATH="$probe${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
case $NODE_OPTIONS in
*"$probe/node_modules/preload.cjs"*) ;;
*) export NODE_OPTIONS="$NODE_OPTIONS --require \"$probe/node_modules/preload.cjs\"" ;;
esac
exec "$real" "$@"
