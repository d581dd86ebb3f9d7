# Brings the reference pages up to date, and keeps them as an artifact. Commit or publish them from there.
# Only pages that differ from the committed ones cost a model call. With `check: true` and no key, it only fails if stale.
name: Reference pages

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow }}
  cancel-in-progress: true

jobs:
  docs:
    name: Write the pages
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read # to fetch the commit
    steps:
      - uses: OWNER/jurybot@REF # zizmor: ignore[unpinned-uses] until REF is a commit
        with:
          workflow: docs
          paths: src
          out: docs/reference
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: reference
          path: docs/reference
