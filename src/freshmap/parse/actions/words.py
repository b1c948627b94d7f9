"""The words by which links sign in, sign out and change things, in the web's common languages.

Phrases are compared without case, accents or separators, so `add-to-cart`, `addToCart` and
"Add to cart" are one phrase, as are `löschen` and `loschen`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple
from unicodedata import combining, normalize


class Force(IntEnum):
    """How surely a verb means an action, as opposed to the name of a page."""

    COMMAND = 1  # Only when signed in, as in ?action=watch. It is also a common noun.
    WEAK = 2  # As a command's value or after an id, as in /posts/7/like.
    INVITING = 3  # Also with a target: /subscribe is a page, /subscribe?list=7 is not.
    STRONG = 4
    SIGN_OUT = 5


class Verb(NamedTuple):
    word: str
    force: Force
    is_bare: bool  # No other word stands beside it.


_SIGN_OUT = """
    log out, log off, sign out, sign off, log me out, sign me out, end session,
    abmelden, ausloggen, déconnexion, se déconnecter, me déconnecter, déconnecter,
    cerrar sesión, cerrar la sesión, salir, desconectar, desconectarse, sair, terminar sessão,
    encerrar sessão, esci, disconnetti, disconnettiti, uitloggen, afmelden, wyloguj, wyloguj się,
    wylogowanie, odjava, odhlášení,
    odhlásit, odhlásit se, odhlásiť, kijelentkezés, deconectare, logga ut, logg ut, log ud,
    kirjaudu ulos, çıkış, çıkış yap, oturumu kapat, αποσύνδεση, выйти, выход, вийти, вихід, изход,
    keluar, đăng xuất, ออกจากระบบ, लॉग आउट, ログアウト, サインアウト, 退出, 退出登录, 登出, 注销,
    로그아웃, تسجيل الخروج, خروج, התנתק, התנתקות
"""
_STRONG = """
    delete, del, remove, destroy, erase, trash, untrash, purge, revert, rollback, roll back, undo,
    undelete, approve, unapprove, disapprove, reject, unpublish, deactivate, revoke, unban, unblock,
    unsubscribe, unwatch, unfollow, unlike, upvote, downvote, vote up, vote down, dismiss, edit,
    mark read, mark as read, mark all read, mark all as read, mark as spam, mark patrolled, unspam,
    move to trash,
    impersonate, add to cart, add to basket, add to bag, add to wishlist, add to compare,
    add to favorites, add to favourites, add cart, cart add, basket add, wishlist add, add2cart,
    add2basket, empty cart, clear cart,
    löschen, loeschen, entfernen, bearbeiten, genehmigen, freigeben, freischalten, abbestellen,
    rückgängig, in den Papierkorb, in den Warenkorb, in den Einkaufswagen, zum Warenkorb hinzufügen,
    supprimer, effacer, modifier, approuver, révoquer, désabonner, se désabonner, se désinscrire,
    désinscription, mettre à la corbeille, ajouter au panier, ajout panier,
    eliminar, borrar, quitar, editar, aprobar, revertir, deshacer, darse de baja,
    cancelar suscripción, añadir al carrito, agregar al carrito, añadir a la cesta,
    excluir, apagar, remover, aprovar, reverter, desfazer, adicionar ao carrinho,
    elimina, cancella, rimuovi, modifica, approva, disiscriviti, aggiungi al carrello,
    verwijderen, verwijder, bewerken, goedkeuren, uitschrijven, in winkelwagen, in winkelmand,
    toevoegen aan winkelwagen, usuń, edytuj, zatwierdź, dodaj do koszyka, do koszyka,
    smazat, odstranit, upravit, přidat do košíku, do košíku, törlés, kosárba, șterge, adaugă în coș,
    radera, ta bort, redigera, lägg i varukorg, lägg i varukorgen, slett, slet, rediger,
    læg i kurv, legg i handlekurv, poista, muokkaa, lisää ostoskoriin, sil, düzenle, onayla,
    sepete ekle, διαγραφή, удалить, редактировать, править, одобрить, откатить, отписаться,
    в корзину, добавить в корзину, видалити, редагувати, додати в кошик, hapus, sunting,
    tambah ke keranjang, xóa, thêm vào giỏ, thêm vào giỏ hàng, ลบ, हटाएं, 削除, 編集, 承認,
    カートに入れる, カートに追加, 删除, 刪除, 移除, 编辑, 編輯, 批准, 撤销, 退订, 取消订阅,
    加入购物车, 加入購物車, 삭제, 편집, 승인, 장바구니 담기, 장바구니에 담기, حذف, تعديل, ویرایش,
    أضف إلى السلة, افزودن به سبد خرید, מחק, הוסף לסל
"""
_INVITING = """
    subscribe, cancel, activate, restore, publish, abonnieren, abmeldung, stornieren,
    s'abonner, abonner,
    annuler, suscribirse, suscribir, cancelar, inscrever, iscriviti, annulla, abonneren, annuleren,
    subskrybuj, anuluj, abone ol, подписаться, отменить, підписатися, 購読, 订阅, 訂閱, 구독
"""
_WEAK = """
    add, accept, decline, deny, confirm, like, dislike, vote, follow, favorite, favourite,
    bookmark, unstar, ban, unlock, unpin, hide, unhide, mute, enable, disable, toggle, reopen,
    clear, reset, rename, duplicate, resend, suspend, protect, unprotect, unarchive, flush,
    hinzufügen, ajouter, añadir, agregar, adicionar, aggiungi, toevoegen, dodaj, добавить
"""
_COMMAND = """
    watch, archive, mark, patrol, submit, set, change, copy, drop, truncate, kill, stop, run,
    execute, buy, buy now, rate, report, sync, import, upload, insert, apply, assign, promote, star,
    flag, spam, block, lock, pin, close, resolve, complete, empty, move, merge, clone, update,
    upgrade, install, uninstall, save, send, retry, restart, refund, join, leave, new, create,
    editor, verify
"""
# What may stand beside a verb without making the phrase a title.
_BESIDE = """
    do, id, this, my, all, from, now, permanently, special, user, account, profile, member, session,
    auth, post, comment, page, item, entry, record, product, cart, basket, wishlist, order, topic,
    thread, message, reply, file, image, attachment, revision, subscription, newsletter, site,
    media, link, patrolled, posts, cookies, task, photo, done,
    dieses, diesen, Konto, Benutzer, Beitrag, Kommentar, Seite, Artikel,
    Eintrag, Warenkorb, endgültig, le, la, ce, mon, compte, commentaire, article, panier, el, mi,
    este, cuenta, comentario, carrito, conta, carrinho, commento, carrello, reactie, komentarz,
    комментарий, запись, аккаунт, する, を, コメント, 评论
"""
_SIGN_IN = """
    log in, log on, sign in, sign on, sso, authorize, oauth, oauth2, saml, anmelden, anmeldung,
    einloggen, connexion, se connecter, iniciar sesión, acceder, entrar, iniciar sessão, accedi,
    inloggen, aanmelden, zaloguj, zaloguj się, přihlásit, přihlásit se, bejelentkezés, logga in,
    logg inn, log ind, kirjaudu sisään, giriş, giriş yap, войти, вход, увійти, masuk, đăng nhập,
    ログイン, サインイン, 登录, 登入, 로그인, تسجيل الدخول, ورود
"""

_LONGEST_PHRASE = 48
_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LETTERS_WITHOUT_ACCENTS = str.maketrans({"ı": "i", "đ": "d", "ł": "l"})


def words(text: str) -> list[str]:
    """Split text or an identifier into words, in lower case and without accents."""
    text = _CAMEL_HUMP.sub(" ", text).casefold()
    if not text.isascii():
        letters = (x for x in normalize("NFKD", text) if not combining(x))
        text = "".join(letters).translate(_LETTERS_WITHOUT_ACCENTS)
    return _WORD.findall(text)


def _phrases(listing: str) -> dict[str, str]:
    return {"".join(words(phrase)): phrase.strip() for phrase in listing.split(",")}


class _Phrases:
    """Phrases that may have up to two nouns before them, and three after."""

    def __init__(self, keys: Iterable[str], nouns: Iterable[str]) -> None:
        self._keys, self._nouns = _by_initial(keys), _by_initial(nouns)

    def found_in(self, text: str, nouns_before: int = 2) -> str | None:
        """Return the first and longest phrase that leaves only nouns in a text with no spaces."""
        for key in filter(text.startswith, self._keys.get(text[:1], ())):
            if self._is_nouns(text[len(key) :], 3):
                return key
        rests = self._after_a_noun(text) if nouns_before else ()
        return next(filter(None, (self.found_in(x, nouns_before - 1) for x in rests)), None)

    def _is_nouns(self, text: str, most: int) -> bool:
        rests = self._after_a_noun(text) if most else ()
        return not text or any(self._is_nouns(rest, most - 1) for rest in rests)

    def _after_a_noun(self, text: str) -> list[str]:
        return [text[len(x) :] for x in filter(text.startswith, self._nouns.get(text[:1], ()))]


def _by_initial(keys: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for key in sorted(keys, key=len, reverse=True):
        found[key[0]].append(key)
    return found


_VERBS = {
    key: Verb(phrase, force, True)
    for force, listing in zip(Force, (_COMMAND, _WEAK, _INVITING, _STRONG, _SIGN_OUT), strict=True)
    for key, phrase in _phrases(listing).items()
}
_NOUN_KEYS = _phrases(_BESIDE)
_COMMANDS = _Phrases(_VERBS, _NOUN_KEYS)
_SIGN_INS = _Phrases(_phrases(_SIGN_IN), [*_NOUN_KEYS, "wp"])
_OPENINGS = {key[:4] for key in (*_VERBS, *_NOUN_KEYS)}


@lru_cache(maxsize=16_384)
def verb_of(phrase: str) -> Verb | None:
    """Return the verb of a phrase that is only a command, such as `deleteComment`."""
    if len(phrase) > _LONGEST_PHRASE:
        return None
    key = "".join(words(phrase))
    found = _COMMANDS.found_in(key) if _has_an_opening(key) else None
    return _VERBS[found]._replace(is_bare=key == found) if found else None


def may_open_with_a_verb(text: str) -> bool:
    """Tell whether `verb_of` might find a verb in some start of a text. In most it cannot."""
    if (start := text[:4]).isascii() and start.isalnum():
        return _has_an_opening(start.lower())
    return _has_an_opening("".join(words(text[:_LONGEST_PHRASE])))


def _has_an_opening(key: str) -> bool:
    return not _OPENINGS.isdisjoint((key[:1], key[:2], key[:3], key[:4]))


def verb_among(phrase: str) -> Verb | None:
    """Return the strongest verb among an identifier's words, whatever the others are."""
    verbs = (_VERBS[word]._replace(is_bare=False) for word in words(phrase) if word in _VERBS)
    return verb_of(phrase) or max(verbs, key=lambda verb: verb.force, default=None)


def is_noun(word: str) -> bool:
    """Tell whether a word names something that actions are done to, such as an account."""
    return "".join(words(word)) in _NOUN_KEYS


def says_sign_in(phrase: str) -> bool:
    is_short = len(phrase) <= _LONGEST_PHRASE
    return is_short and _SIGN_INS.found_in("".join(words(phrase))) is not None
