# Copy this to .github/workflows/, with the other files of this directory at the repository root.
name: Data gate
on: [push, pull_request]
permissions:
  contents: read
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # square-ai is on no package index. Set the repository variable SQUARE_AI_SOURCE to your own copy:
      # git+https://HOST/OWNER/square-ai@COMMIT, or the path of a clone in this repository, such as ./vendor/square-ai.
      - run: pip install "${SOURCE:?Set the repository variable SQUARE_AI_SOURCE}"
        env:
          SOURCE: ${{ vars.SQUARE_AI_SOURCE }}
      - run: python make_export.py  # Put the step that fetches your export here.
      - run: sh gate.sh
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: dossier
          path: dossier/
