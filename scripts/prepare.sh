# npm's `prepare`: builds the package's one file, also where the tools for that are not installed yet.
set -e

if [ ! -e node_modules/.bin/bun ]; then
  # So it is for `npm pack` in a fresh clone, and for `npm install -g` from git, whose settings this inherits.
  here="--global=false --location=project --prefix=. --dry-run=false"
  npm ci $here --include=dev --ignore-scripts --no-audit --no-fund >&2
  npm rebuild $here bun >&2
fi
node_modules/.bin/bun build.ts bundle
