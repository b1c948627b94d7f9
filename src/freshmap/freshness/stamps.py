"""Text that changes by itself: "last updated" lines, clocks, counters and build stamps.

Only notes are masked. The same date or number inside a sentence, or in a table, is the author's.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from freshmap.freshness.kinds import MOST_IN_A_ROW, count_words, is_download, is_heading, is_prose
from freshmap.freshness.patterns import AnyOf
from freshmap.models import Block

MASK = "…"
_LONGEST_NOTE = 160
_NOTE_WORDS = 3  # Beside a relative time or a counter. With more, it is a sentence.
_MOST_PROSE_IN_A_ROW = 4  # Blocks. A row with more lays out the page.


def _words(text: str) -> str:
    """Return a pattern for any of these words. One that ends in * is a stem."""
    return r"\b(?:{})\b".format("|".join(text.replace("*", r"\w*").split()).replace("_", " "))


def _anywhere(*patterns: str) -> str:
    """Return a cue for patterns of whole words, which are slow to look for."""
    return "|".join(patterns).replace(r"\b", "")


_NUMBER = r"\d[\d,.]*\s?[km]?"
_NAME = r"[^\W\d][^\s\d,]{1,11}"  # Of a month or a day, in any language.
_TIME = (
    r"\d\d?[:h]\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\b\.?)?"
    r"(?: ?\(?(?:z\b|utc|gmt|(?-i:[A-Z]{1,3}T\b)|[+-]\d\d:?\d\d)\)?)*"
)
_DAY = r"\d\d?(?:st|nd|rd|th|er|[.º])?"
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4}"
    r"|\d{4} ?[年년] ?\d\d? ?[月월](?: ?\d\d? ?[日일])?"
    rf"|(?:{_NAME}, )?{_DAY}[ -](?:de |of |tháng )?(?:{_NAME}|\d\d?),?[ -](?:de |năm )?\d{{4}}"
    rf"|(?:{_NAME}, )?{_NAME} {_DAY},? (?:{_TIME} )?\d{{4}}|\d{{4}}\. {_NAME} \d\d?"
    rf"|{_NAME} \d{{4}}\b)"
)
_MOMENT = rf"(?:{_DATE}(?:(?:,? (?:\w{{1,4}} |a las )?|T){_TIME})?|{_TIME})"
_IN_A_MOMENT = r"\d(?:\d{3}|[:h]\d\d|[-/.] ?\d\d?[-/.] ?\d)"
_MOMENTS = AnyOf(_MOMENT, cue=_IN_A_MOMENT)

# The words of a "last updated" line, in the web's common languages.
_UPDATE_WORDS = (
    _words(
        "updated? modifi* edited revised reviewed generated last_built rendered deployed compiled"
        " aktuali* geändert änderung bearbeit* stand mise?_à_jour aggiorna* actuali* atuali*"
        " editad* bijgewerkt gewijzigd uppdater* ändrad opdater* oppdater* endret päivit* muokattu"
        " zaktuali* zmodyfik* modyfik* frissít* módosít* güncelle* diperbarui pembaruan cập_nhật"
        " ažurir* posodob* atnaujin* atjaunin* uuendat* обнов* измен* оновл* змін* актуализ*"
        " ενημ[εέ]ρ* τροποπο* last_change[ds]? build_(?:date|time) server_time current_time"
    ),
    "更新|修改|编辑|編輯|編集|업데이트|수정|تحديث|تعديل|روزرسانی|עדכון|עודכן|अपडेट|अद्यतन|อัปเดต|ปรับปรุง|แก้ไข",
)
_UPDATED = AnyOf(*_UPDATE_WORDS, cue=_anywhere(*_UPDATE_WORDS))
_LAST = AnyOf(
    _words(
        "last latest zuletzt letzte* derni* [uú]ltim* laatst* senast* sidst* sist* viimeksi"
        " ostatni* posledn* naposled* utol* utoljára son terakhir cuối последн* останн* востаннє"
        " τελευτα*"
    ),
    "最[后後終终近]|마지막|최종|최근|آخرین|آخر|אחרון|לאחרונה|अंतिम|ล่าสุด",
)
_AROUND_UPDATED = AnyOf(
    r"\b(?:by|von|par|por|da|door|with|using) \S+(?: \S+)?",
    _LAST.pattern,
    _words(
        "date this the page site document article was diese seite wurde uhr cette été fois"
        " quest[ao] pagina página stata volta est[ae] vez por fecha dat[ae] foi pela deze voor het"
        r" den tarih* pada lần ngày раз эта страница была дата года [^\W\d]{1,2}"
    ),
    "[本此][页頁]面?|日期|[时時][间間]|เมื่อ",
)
# With one of these, a few words and a full stop are still a note about the page.
_POSTED = AnyOf(
    _UPDATED.pattern,
    _LAST.pattern,
    _words(
        "posted publi* submitted written created added asked answered replied commented joined by"
        " veröffentlicht gepostet erstellt pubblicat* geplaatst gepubliceerd opublikowan*"
        " опубликован*"
    ),
    "发[布表]|發[佈表]|投稿|公開|게시|작성",
)
_UPDATED_ON = AnyOf(rf"(?:{_UPDATED.pattern})\W*(?:\w\w )?{_MOMENT}", cue=_IN_A_MOMENT)
_STAMP_CLASS = AnyOf(
    r"last[-_]?(?:updated?|mod(?!el)|edit(?!ion))[^/]*(?:/[^/]*)?$",
    r"revision-date[^/]*$",
    cue="last|revision",
)
_COLOPHON = AnyOf(
    r"^(?:this \w+ (?:was|is) )?(?:generated|created|built|powered) (?:by|with|using) "
    r"\S+(?: version)? v?\d+\.\d",
    cue="^(?:this |generated |created |built |powered )",
)
_IN_A_COLOPHON = re.compile(_words("an? and at by for from on the theme using version with"))
_PLAIN_WORD = re.compile(r"(?<!\S)[a-z]+[,.]?(?!\S)")
_COPYRIGHT = AnyOf(r"(?:©|\(c\)|copyright)\W{0,3}(?:\d{4} ?[-–] ?)?\d{4}", cue=r"©|\(c\)|copyright")
_RIGHTS_RESERVED = AnyOf(r"\brights reserved|rechte vorbehalten|droits réservés|derechos reserv")
_GOES_ON = re.compile(r" (?!(?:by|the|all|to) )[a-z]+ ")  # As a sentence, and not with a name.
_MACHINE_STAMP = AnyOf(
    rf"\b(?:it is (?:currently|now)|the time (?:now )?is|page created)\W{{1,3}}{_MOMENT}",
    rf"\b{_NUMBER} (?:\w+ )?(?:people|users|customers|members|guests|others)"
    r" (?:are )?(?:online|viewing|looking|watching|reading)\b",
    # People build and make things too, but in whole seconds, or in the 1920s.
    r"\b(?:generated|rendered|served|loaded|(?:built|made|created)(?= in \d+(?:[.,]| ?ms)))"
    r" in [\d.,]+ ?(?:m?s|sec\w*)\b"
    r"(?:\W+(?:[a-z]+:? ){0,3}[\d.,]+(?: ?(?:\w+ )?(?:queries|[km]i?b)\b|\W*$))*",
    cue=r"it is |the time |page created| (?:online|viewing|looking|watching|reading|in [\d.,])",
)
_BUILD_STAMP = AnyOf(
    rf"^built(?: on| at)?\W{{1,3}}(?:{_DATE}\D{{1,4}}{_TIME}|\d{{4}}-\d\d-\d\d)",
    r"\b(?:build|commit|release|rev|revision|request[ -]id|token|nonce)\W{1,3}"
    rf"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f-]{{6,}}\b(?:\W{{1,3}}{_MOMENT})?",
    cue="buil[dt]|commit|re(?:lease|v|quest)|token|nonce",
)
_RELATIVE_TIME = AnyOf(
    r"\b(?:about |over |less than )?(?:\d+|an?|one|a few) ?"
    r"(?:[smhdw]|sec|min|hr|second|minute|hour|day|week|month|year)s? ago\b",
    r"\b(?:just now|moments ago)\b",
    r"\b(?:(?<=posted )|(?<=updated )|(?<=bought )|(?<=edited ))(?:yesterday|today)\b",
    r"\b(?:vor|il y a|hace|há) \d+ (?:se[ckg]|min|stund|heure|hora|tag|jour|d[ií]a|woch|sema)\w*",
    r"\b\d+ \w+ (?:fa|geleden|sedan|siden|temu|önce|назад|тому)\b",
    r"\d+ ?(?:秒|分钟?|小[时時]|時間|[天日]|週間|周|[个ヶか]月|분|시간|일) ?[前전]",
    cue=r"ago|now|day|vor |il y a |hace |há | (?:fa\b|geleden|sedan|siden|temu|önce)|[а-я前전]",
)
_TIME_IN_WORDS = re.compile("ago|now|day")  # Each stamp without a digit holds one.
_VIEWS = _words(
    "(?:page_?)?views? visits? visitors? hits aufrufe besucher vues visitas vistas visualiza*"
    " visualizzazioni weergaven lezers wyświetle* просмотр*"
)
_VIEW_COUNTER, _COUNTER = (
    AnyOf(
        rf"\b{_NUMBER} {things}|{things}:? {_NUMBER}(?!\w)",
        rf"\b(?:viewed|read|seen|visited|accessed|downloaded) {_NUMBER} times?\b",
        rf"^(?:posts|beiträge|reputation): {_NUMBER}$",
        rf"(?:阅读|浏览|閲覧|조회)[量数수]?[:： ]*{_NUMBER}",
        cue=_anywhere(things, " time|posts:|beiträge|reputation|[阅浏閲조]"),
    )
    for things in (_VIEWS, f"(?:{_VIEWS}|{_words('reads? readers? likes? shares? claps?')})")
)
_ALLOWANCE = AnyOf(  # What a plan or an offer allows is no counter.
    _words("up_to minimum maximum limit* includ* per monthly bis_zu jusqu* hasta fino_a"),
    r"(?:/ ?|\b(?:an?|each|pro|par|por|al) )(?:day|week|mo|year|yr|tag|jahr|jour|an\b|mes|año)",
)
_DIGIT = re.compile(r"\d")
_PART = re.compile(r"(?:[^|·•⋅—–;.]|\.(?! (?-i:[A-Z])[a-z]+ \D))+")
_CLAUSE = re.compile(r"(?:[^|·•—–;(),.]|[,.](?! ))+")


def without_stamps(block: Block, before: str = "", row: Sequence[Block] = ()) -> str:
    """Return a block's text with its stamps masked.

    `before` is the text of the block before it, and `row` holds the blocks of its table row.
    """
    text = block.text
    if len(text) > _LONGEST_NOTE or block.tag == "pre":
        return text
    if _DIGIT.search(text):
        masked = _without_page_stamps(block, before)
        if masked != text and not _describes_an_item(block, row):
            text = masked
        counter = _VIEW_COUNTER if block.tag in ("td", "dd") else _COUNTER
        if not is_heading(block) and counter.search(text) and not _ALLOWANCE.search(text):
            text = _mask_in_notes(counter, text)
    elif not _TIME_IN_WORDS.search(text.lower()):  # As most blocks have neither.
        return text
    if block.is_about:
        return _RELATIVE_TIME.sub(MASK, _UPDATED_ON.sub(MASK, text))
    return _mask_in_notes(_RELATIVE_TIME, text)


def is_lone_date(block: Block) -> bool:
    """Tell whether a block is a stamp or not by what comes before it, such as `Last updated`."""
    return not block.row and _is_update_line(f"Updated {block.text[:_LONGEST_NOTE]}")


def _describes_an_item(block: Block, row: Sequence[Block]) -> bool:
    """Tell whether a date or revision here would be a table row's or a file's, not the page's."""
    if not block.is_content or block.is_about or _MACHINE_STAMP.search(block.text):
        return False
    if not row:
        return block.tag == "li" and is_download(block)
    is_layout = (
        len(row) > MOST_IN_A_ROW
        or sum(map(is_prose, row)) > _MOST_PROSE_IN_A_ROW
        or any(is_heading(cell) or _is_copyright_notice(cell) for cell in row)
    )
    return not is_layout and (len(row) > 1 or not _LAST.search(block.text))


def _without_page_stamps(block: Block, before: str) -> str:
    """Mask when and how the page was made, and the years of its copyright notice."""
    text = block.text
    may_be_a_value = not (block.row or _DIGIT.search(before))
    is_value = may_be_a_value and _is_update_line(f"{before[:_LONGEST_NOTE]} {text}")
    if is_value or _is_colophon(text) or _is_classed_as_stamp(block):
        return MASK
    if _may_say_when_updated(text):
        text = _PART.sub(lambda part: MASK if _is_update_line(part[0]) else part[0], text)
    masked = _BUILD_STAMP.sub(MASK, _MACHINE_STAMP.sub(MASK, text))
    if _is_copyright_notice(block):
        return _COPYRIGHT.sub(MASK, masked)
    return text if _is_sentence(masked) else masked


def _is_copyright_notice(block: Block) -> bool:
    """In the document, a notice has only names round it. A sentence that cites one is none."""
    if not (found := _COPYRIGHT.search(block.text)):
        return False
    if not block.is_content or block.is_about or _RIGHTS_RESERVED.search(block.text):
        return True
    lead = re.split(r"[|·•⋅—–]|\. ", block.text[: found.start()])[-1]
    words = [word for word in lead.split() if word.lower() != "copyright"]
    is_led_into = count_words(lead) > _NOTE_WORDS or any(map(str.islower, words))
    return not is_led_into and not _GOES_ON.match(block.text, found.end())


def _is_colophon(text: str) -> bool:
    """Tell whether text names what built the page, and goes on with names and dates alone."""
    opening = _COLOPHON.search(text)
    rest = _IN_A_COLOPHON.sub("", text[opening.end() :]) if opening else ""
    return opening is not None and len(_PLAIN_WORD.findall(rest)) < _NOTE_WORDS


def _is_classed_as_stamp(block: Block) -> bool:
    """Tell whether a block's class calls it a stamp. A sentence with no date is none even so."""
    is_classed = _is_for_a_stamp(block.slot)
    return is_classed and (not _is_sentence(block.text) or bool(_MOMENTS.search(block.text)))


@lru_cache(maxsize=1024)
def _is_for_a_stamp(slot: str) -> bool:
    return bool(_STAMP_CLASS.search(slot))


def _is_sentence(text: str) -> bool:
    """Tell whether text says more than a note does. In Chinese and Japanese, few words do."""
    if text.endswith("。") and not _UPDATED.search(text):
        return True
    return text.endswith((".", "。")) and count_words(text) > 2 * _NOTE_WORDS


def _may_say_when_updated(text: str) -> bool:
    return _MOMENTS.may_match(text) and _UPDATED.may_match(text)


@lru_cache(maxsize=4096)  # Two versions of a page have nearly the same texts.
def _is_update_line(text: str) -> bool:
    """Tell whether text says when the page was updated, and nothing else."""
    if not (_may_say_when_updated(text) and _UPDATED.search(text) and _MOMENTS.search(text)):
        return False
    rest = _MOMENTS.sub(" ", _UPDATED.sub(" ", text))
    for _ in range(2):  # Without spaces, short words only stand alone once the others have gone.
        rest = _AROUND_UPDATED.sub(" ", rest)
    return not any(map(str.isalnum, rest))


@lru_cache(maxsize=4096)
def _mask_in_notes(pattern: AnyOf, text: str) -> str:
    def mask(clause: re.Match[str]) -> str:
        masked = pattern.sub(MASK, clause[0])
        rest = masked.replace(MASK, "")
        is_statement = (
            text.endswith((".", "!", "?", "。"))
            and any(map(str.isalpha, rest))
            and not _POSTED.search(rest)
        )
        return clause[0] if is_statement or count_words(rest) > _NOTE_WORDS else masked

    if not pattern.search(text):
        return text
    masked = _CLAUSE.sub(mask, text)
    return text if _is_sentence(masked) else masked
