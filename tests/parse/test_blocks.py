import pytest

from freshmap.parse.content.blocks import read_blocks
from freshmap.parse.content.document import read_document
from freshmap.parse.content.sections import read_plain_sections
from freshmap.settings import Settings

PAGE = b"""<title>T</title><header><h1>Banner</h1></header><nav>menu</nav>
<main><h2>Part <i>one</i><a href="#one">#</a></h2>un<b>split</b><br>line<p hidden>no</p>
<x-card>a</x-card><x-card>b</x-card><aside class="ad">buy <p class="keep">kept</p></aside>
<script>no()</script><template><p>no</p></template><table><td>1<td>2</table></main>"""


@pytest.mark.parametrize(
    "settings",
    [
        Settings(),
        Settings(content_selector=("html",)),
        Settings(content_selector=("h2", ".keep")),
        Settings(template_selector=(".ad",)),
        Settings(template_selector=("html",)),
    ],
)
def test_lines_agree_with_blocks(settings):
    page = "http://a.test/", (), PAGE, settings
    reading = read_blocks(read_document(*page))
    blocks = [block for block in reading.blocks if block.is_content]
    sections = read_plain_sections(read_document(*page))
    headings = [section.headings[-1] for section in sections if section.is_headed]
    lines = [line.text for section in sections for line in section.lines]
    assert sorted(headings) == sorted(b.text for b in blocks if b.tag in ("h1", "h2"))
    assert sorted(lines) == sorted(block.text for block in blocks)
