name: freshmap audit
description: Find broken links and other faults in a built site, and annotate the lines to fix.
branding:
  icon: link
  color: green

inputs:
  path:
    description: The folder that the site was built in, or its URL.
    required: true
  base-url:
    description: Where the folder will be published.
  sources:
    description: The folder that the site was built from. Leave it empty to annotate built files.
    default: .
  against:
    description: An earlier version of the site, to also report what this one loses.
  baseline:
    description: An earlier report in JSON, whose findings are left out.
  fail-on:
    description: error, warning, notice or never. The default is the settings file's, or error.
  args:
    description: More flags of `freshmap audit`, one on each line, such as `--ignore deep-page`.

outputs:
  markdown:
    description: The path of the job's summary in Markdown, cut to fit a comment.
    value: ${{ steps.audit.outputs.markdown }}
  sarif:
    description: The path of the report in SARIF.
    value: ${{ steps.audit.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.13"
        update-environment: false # The job's own Python stays as it is.

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        work=$(mktemp -d "$RUNNER_TEMP/freshmap.XXXXXX")
        "$PYTHON" -m venv "$work/venv"
        bin=$work/venv/bin
        [[ -d $bin ]] || bin=$work/venv/Scripts
        "$bin/python" -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        printf 'work=%s\nprogram=%s\n' "$work" "$bin/freshmap" >> "$GITHUB_OUTPUT"

    # Inputs come through the environment, so that none is ever read as shell code.
    - id: audit
      shell: bash
      env:
        WORK: ${{ steps.install.outputs.work }}
        PROGRAM: ${{ steps.install.outputs.program }}
        SITE: ${{ inputs.path }}
        BASE_URL: ${{ inputs.base-url }}
        SOURCES: ${{ inputs.sources }}
        AGAINST: ${{ inputs.against }}
        BASELINE: ${{ inputs.baseline }}
        FAIL_ON: ${{ inputs.fail-on }}
        ARGS: ${{ inputs.args }}
      run: |
        audit=("$PROGRAM" audit --index "$WORK/freshmap.db" ${SOURCES:+"--sources=$SOURCES"})
        audit+=(${BASELINE:+"--baseline=$BASELINE"})
        while IFS=$' \t=' read -r flag value; do
          audit+=(${flag:+"$flag${value:+=$value}"})
        done <<< "$ARGS"
        crawl=(${BASE_URL:+"--base-url=$BASE_URL"} ${FAIL_ON:+"--fail-on=$FAIL_ON"} -- "$SITE")

        status=0
        "${audit[@]}" --format github "${crawl[@]}" || status=$?
        [[ $status -le 1 ]] || exit "$status"

        # These read the index that the crawl above left.
        for format in markdown sarif; do
          "${audit[@]}" --fail-on never --format "$format" > "$WORK/audit.$format"
        done
        : > "$WORK/lost.markdown"
        if [[ $AGAINST ]]; then
          "${audit[@]}" --against="$AGAINST" --format markdown "${crawl[@]}" |
            tee "$WORK/lost.markdown" || status=$?
        fi

        { cat "$WORK/lost.markdown"; echo; cat "$WORK/audit.markdown"; } |
          tee -a "$GITHUB_STEP_SUMMARY" | awk '(size += length($0) + 1) < 65000' > "$WORK/comment.md"
        printf 'markdown=%s\nsarif=%s\n' "$WORK/comment.md" "$WORK/audit.sarif" >> "$GITHUB_OUTPUT"
        exit "$status"
