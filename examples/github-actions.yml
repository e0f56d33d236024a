# Runs one plan and opens a pull request with its reviewed commit. Save it as .github/workflows/improve.yml.
# It needs the secret CODEX_API_KEY, the variable IMPROVE_GIT_URL (where to clone Improve from),
# and the repository setting that lets Actions create pull requests.
# GitHub starts no workflow for a pull request that github.token opens, so your CI will not run on it.
# To have it run, give the last step an app's token or a personal one as GH_TOKEN.
name: Improve

on:
  workflow_dispatch:
    inputs:
      plan:
        description: The plan's number or path
        required: true

permissions:
  contents: write
  pull-requests: write

concurrency: improve-${{ inputs.plan }}

jobs:
  execute:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          # Agents can read the checkout, so the token must not be left in it.
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false

      - name: Install Improve and Codex
        working-directory: ${{ runner.temp }}
        env:
          SOURCE: ${{ vars.IMPROVE_GIT_URL }}
        run: |
          npm pack "git+$SOURCE"
          npm install --global ./durable-improve-*.tgz @openai/codex@0.177.3
          # Codex's sandbox needs user namespaces, which Ubuntu restricts.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          git config --global user.name 'github-actions[bot]'
          git config --global user.email '41898282+github-actions[bot]@users.noreply.github.com'

      - name: Execute the plan
        env:
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
          IMPROVE_UI: "off"
          PLAN: ${{ inputs.plan }}
        run: improve execute --unattended --budget 2m --json -- "$PLAN" > "$RUNNER_TEMP/run.json"

      - name: Show the result
        if: ${{ !cancelled() }}
        run: |
          jq -r '.error.message // empty' "$RUNNER_TEMP/run.json"
          id=$(jq -r '.id // empty' "$RUNNER_TEMP/run.json")
          if [ -n "$id" ]; then
            improve status "$id" | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
          fi
          improve down --force

      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
          IMPROVE_UI: "off"
        run: |
          gh auth setup-git
          improve land "$(jq -r .id "$RUNNER_TEMP/run.json")" --pr --onto "$GITHUB_REF_NAME"
