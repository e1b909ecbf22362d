#!/usr/bin/env bash
# Every timing in docs/benchmarks.md, as Markdown. Run it on an idle machine.
cd "$(dirname "$0")" || exit
for name in ranking filters relief c45 testing resampling compare report reading audit measures scale surface; do
  printf '\n## %s\n\n' "$name"
  python "$name.py" || echo "$name.py failed" >&2
done
