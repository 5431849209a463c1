#!/bin/sh
# Starts $RALPH_CHROMIUM without the pop-ups of its address bar. Each new window would load those, which
# takes ten times the work of a small page. Chromium reads only the last list of features to switch off,
# so these have to join Playwright's.
for word; do
  shift
  case $word in --disable-features=*) word=$word,WebUIOmniboxPopup,WebUIOmniboxAimPopup ;; esac
  set -- "$@" "$word"
done
exec "$RALPH_CHROMIUM" "$@"
