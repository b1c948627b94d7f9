"""The screens of findings: the audit's, one problem's, and the comparison's."""

from typing import Any

from freshmap.audit.reasons import WHY_IT_MATTERS
from freshmap.web.api import comparison
from freshmap.web.api import findings as api
from freshmap.web.queries.filters import Paging, Query
from freshmap.web.queries.findings import FindingQuery, ProblemQuery
from freshmap.web.view import View


def findings(view: View, query: ProblemQuery, paging: Paging) -> dict[str, Any]:
    answer = api.problems(view, query, paging)
    return {"query": query, "problems": answer, "crawls": view.crawls(query.site)}


def problem(view: View, id: api.ProblemId, query: Query, paging: Paging) -> dict[str, Any]:  # noqa: A002
    answer = api.problem(view, id, query, paging, repeats=True)
    why = answer.problem and WHY_IT_MATTERS.get(answer.problem.code)
    return {"query": query, "findings": answer, "problem": answer.problem, "why": why}


def compare(view: View, query: FindingQuery, paging: Paging) -> dict[str, Any]:
    answer = comparison.comparison(view, query, paging) if view.has_old_version else None
    return {"query": query, "comparison": answer}
