"""Edit a real WordPress and a real MediaWiki step by step, and score the feed after each step.

    python benchmarks/cms_changes.py CMS_FOLDER [wordpress] [mediawiki]

CMS_FOLDER holds a launcher for each system, which takes `start DIR PORT`, `edit DIR STEP` and
`stop DIR`. An edit prints each path that it truly changed, and how. A system passes if the feed
has every one of those changes, and four in five of its `content` rows are among them. The script
fails at once if a step is taken for an incident.
"""

from collections import Counter

from cms import main, output
from measure import no_incident

import freshmap

STEPS = {"wordpress": 14, "mediawiki": 13}
LEAST_PRECISION = 0.8
# MediaWiki answers for a moved page with 200 and a new canonical.
REPORTED_AS = {"moved": ("moved", "signals")}


def score_step(truth, rows):
    """Yield a verdict on each true change and each `content` row. Both are (path, kind)."""
    for path, kind in truth:
        is_found = any((path, told) in rows for told in REPORTED_AS.get(kind, [kind]))
        yield "found" if is_found else "missed", path, kind
    changed = {path for path, _ in truth}
    for path, kind in sorted(rows):
        if kind == "content":
            yield "true" if path in changed else "false", path, kind


def check(launcher, folder, url):
    verdicts = Counter()
    with freshmap.open(folder / "freshmap.db") as index:
        index.crawl(url)
        for step in range(STEPS[launcher.name]):
            cursor = max(change.id for change in index.changes())
            edit = output(launcher, "edit", folder, step)
            with no_incident(index, f"Step {step} of {launcher.name}"):
                index.crawl()
            truth = [line.split("\t") for line in edit.splitlines()]
            rows = {(x.url[len(url) - 1 :], x.kind) for x in index.changes(after=cursor)}
            for verdict, path, kind in score_step(truth, rows):
                verdicts[verdict] += 1
                if verdict in ("missed", "false"):
                    print(f"  step {step}: {verdict}: {kind} at {path}", flush=True)
    content_rows = verdicts["true"] + verdicts["false"]
    print(
        f"{launcher.name}: {verdicts['found']} of {verdicts['found'] + verdicts['missed']} true"
        f" changes reported, {verdicts['true']} of {content_rows} content rows true, no incident"
    )
    return not verdicts["missed"] and verdicts["true"] >= LEAST_PRECISION * content_rows


if __name__ == "__main__":
    main(__doc__, STEPS, check)
