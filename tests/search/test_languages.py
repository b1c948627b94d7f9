import pytest

from freshmap.search import languages
from freshmap.search.query import Role, read_query
from freshmap.search.words import stem_keys, words_of

GERMAN = "Das ist ein Paket, und es wird mit dem Befehl aus der Liste installiert"


@pytest.mark.parametrize(
    ("declared", "text", "language"),
    [
        (None, GERMAN, "de"),
        ("en-US", GERMAN, "de"),
        (
            "de",
            f"{GERMAN}. This is the part that was not translated, and it is of some length",
            "de",
        ),
        ("de", "This is a page that was copied from the English one as it was", "en"),
        ("da", GERMAN, "de"),
        (None, "The river is called der Rhein, and it is one of the longest that we have", "en"),
        ("nb", "Pakker", "no"),
        ("el", "A page in a language whose function words are not known to us", "el"),
        ("ja", "パッケージ packages", "en"),
        (None, "for i in de: x = a[i] + e", "en"),
    ],
)
def test_the_language_of_a_page(declared, text, language):
    assert languages.language_of_page(declared, words_of(text.lower())) == language


def test_every_language_has_its_stemmer():
    assert all(stem_keys("x1", language) for language in languages._ALGORITHMS)


@pytest.mark.parametrize(
    ("typed", "topics"),
    [
        ("why doesn't grep -i work?", "grep i work"),
        ("qu'est-ce que l'écurie", "écurie"),
        ("how to die", "die"),
        ("to be or not", "to be or not"),
        ("壊れたサーバーを直すには", "壊 サーバ 直"),
        ("如何通过SSH转发端口", "SSH 转发 端口"),
    ],
)
def test_what_a_question_is_about(typed, topics):
    terms = read_query(typed, ["de", "en", "fr"]).terms
    assert " ".join("".join(x.words) for x in terms if x.role is Role.PLAIN) == topics
