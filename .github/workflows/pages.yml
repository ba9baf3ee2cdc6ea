# Builds the book on real Wikipedia and publishes it. See docs/book.md.
name: Publish the book

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - uses: astral-sh/setup-uv@v10.3.2 # it has no tag for a major version
      - name: Install the course
        run: uv pip install --system --torch-backend cpu ".[book,dask,models]"
      - name: Restore Wikipedia
        id: wikipedia
        uses: actions/cache/restore@v6
        with:
          path: workspace/data
          key: wikipedia-${{ hashFiles('helpers/subwordlab/reading/**/*.py') }}
      - name: Fetch Wikipedia
        if: steps.wikipedia.outputs.cache-hit != 'true'
        run: |
          subwordlab fetch enko
          subwordlab fetch bnwiki
      - name: Keep Wikipedia
        if: steps.wikipedia.outputs.cache-hit != 'true'
        uses: actions/cache/save@v6
        with:
          path: workspace/data
          key: ${{ steps.wikipedia.outputs.cache-primary-key }}
      - name: Build the book
        run: subwordlab book
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
