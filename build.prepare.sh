# npm runs this before it packs or installs a checkout.
set -e

# For a global install from Git, npm links its temporary clone into place, unpacks over that link, and
# fails with thousands of lines about missing files. It sets the first variable while it prepares a clone.
if [ -n "$_PACOTE_NO_PREPARE_" ] && [ "$npm_config_global" = true ] && [ "$npm_config_install_links" != true ]; then
  echo "To install Troupe globally from Git, add --install-links." >&2
  exit 1
fi

# A global install and `npm pack` bring none of the build's tools.
test -x node_modules/.bin/tsx ||
  npm install --global=false --include=dev --no-save --ignore-scripts --dry-run=false --no-audit --no-fund
npm run --silent build
