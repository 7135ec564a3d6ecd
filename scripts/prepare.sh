# npm's `prepare`: builds the package's one file, also where the tools for that are not installed yet.
set -e

if [ ! -e node_modules/.bin/bun ]; then
  # So it is for `npm pack` in a fresh clone, and for `npm install -g` from git, whose settings this inherits.
  here="--global=false --location=project --prefix=. --dry-run=false"
  npm ci $here --include=dev --ignore-scripts --no-audit --no-fund >&2
  npm rebuild $here bun >&2
fi
node_modules/.bin/bun build.ts bundle

# For `npm install -g` from git, npm first runs an install in its temporary clone. That one inherits -g, and leaves a
# link to the clone where the package belongs. npm would unpack through the link, and then delete the clone.
case $PWD in */_cacache/tmp/git-clone*)
  installed=$(npm root --global)/$npm_package_name
  if [ -z "$_PACOTE_NO_PREPARE_" ] && [ -L "$installed" ] && [ "$installed" -ef . ]; then
    rm "$installed"
    mkdir "$installed"
  fi
esac
