"""Cut text into sentences, by rules that look at a few characters on each side of a stop.

Cutting at every full stop would cut "Dr. Kim" and "3.5" too. So there are two steps. A pattern
finds each stop, in any script. Then a few questions decide whether the sentence ends there, and
for a full stop the word lists at the end of this file tell an abbreviation from a last word.
"""

import re
import unicodedata

import regex

from subwordlab.chores.notes import LabError


def split_sentences(text: str, lang: str | None = None) -> list[str]:
    """Return the sentences of a text. Only the white space between them is lost.

    A line break always ends a sentence. English, Korean and Bengali need no `lang`, and may be
    mixed. A code such as `"de"` or `"el"` adds that language's abbreviations and stops.

    >>> split_sentences("Dr. Kim paid $3.50. 서울은 크다. আমি ভাত খাই।")
    ['Dr. Kim paid $3.50.', '서울은 크다.', 'আমি ভাত খাই।']
    """
    if not isinstance(text, str):
        raise LabError("split_sentences takes one string. Call it on each text in turn.")
    language = re.split("[-_]", (lang or "").lower())[0]  # de-AT is de
    stops = _GREEK_STOP if language == "el" else _STOP
    sentences = []
    for line in text.replace("\r", "\n").split("\n"):
        line, start = line.strip(), 0
        for match in stops.finditer(line):
            if match.end() < len(line) and _ends_sentence(match, start, language):
                sentences.append(line[start : match.end("close")])
                start = match.end()
        if line:
            sentences.append(line[start:])
    return sentences


def _ends_sentence(match: re.Match[str], start: int, language: str) -> bool:
    """Say whether the sentence that began at `start` ends at this stop."""
    stop, close, gap = match.groups()  # such as `?`, a closing quote, and a space
    before = match.string[max(start, match.start() - _WINDOW) : match.start()]
    after = match.string[match.end() : match.end() + _WINDOW]
    # No stop ends a sentence before a comma or a vowel sign, inside brackets, or where a word
    # after a quotation carries the sentence on.
    if not before or after[0] in ",;:" or _STARTS_WITH_MARK.match(after):
        return False
    if "(" in before.rpartition(")")[2] and ")" not in close and _CLOSES_BRACKET.match(after):
        return False
    if close and _NEXT_WORD.match(after)["word"] in QUOTATIVES:
        return False
    # A stop with no other use, such as the danda, ends it, except in Japanese's 「…。」と.
    if stop.strip(_WEAK + " ;"):
        return not (close and not gap and "\u3041" <= after[0] <= "\u3096")
    # That leaves . ? ! and the ellipsis.
    if (close or not gap or stop != ".") and _KOREAN_QUOTATIVE.match(after):
        return False
    if not gap:
        return not close and _ends_without_space(before, stop, after[0])
    if stop == ".":
        return _full_stop_ends(before, close, after, language)
    if stop[-1] in ".…":  # an ellipsis
        return after[0].isupper() or before[-1] in "다요"
    # "Yahoo! is" goes on, and so does "(really?) 5 times".
    return not after[0].islower() and not (close.endswith(")") and not after[0].isupper())


def _full_stop_ends(before: str, close: str, after: str, language: str) -> bool:
    """Decide the hard case: a full stop with a space after it."""
    if _HANGUL.match(before[-1]):
        return len(before) > 1  # 가. 나. 다. number a list
    if close:
        return not after[0].islower() and not (close == ")" and not after[0].isupper())
    if "ա" <= after[0] <= "ֆ":  # in Armenian a full stop only divides clauses
        return False
    word, (following, its_stop) = _last_word(before), _NEXT_WORD.match(after).groups()
    if word in LEADING or word in LEADING_BY_LANGUAGE.get(language, ()):  # Dr. Kim
        return False
    if word.isdigit():
        is_list_item = word == before and len(word) < 3
        is_ordinal = language in DOTTED_ORDINALS and len(word) < 3
        is_date = re.search(r"\d\. \d\d?$", before) or re.match(r"\d\d?\.(?!\d)", after)
        return not (is_list_item or is_ordinal or is_date or after[0].islower())
    if word in BEFORE_NUMBER and after[0].isdigit():  # No. 5
        return False
    if _is_abbreviation(word) or before.endswith("et al"):
        return following in OPENERS and not its_stop  # "U.S. He" ends, and "U.S. Army" goes on
    # A short word before a small letter is an abbreviation that we lack, as in "3 oz. when",
    # unless the writer uses no capitals at all.
    return not (following.islower() and len(word) <= 4 and not before.islower())


def _is_abbreviation(word: str) -> bool:
    """Say whether a word is a listed abbreviation, an initial, or a run of them such as U.S."""
    if word in TRAILING or word in LETTER_NAMES:
        return True
    if _INDIC.match(word) and not word[0].isdigit():
        initial = _ONE_AKSHARA.fullmatch(word) and word not in CLOSING_SYLLABLES
        return "." in word or bool(initial)
    initial = len(word) == 1 and (word.isupper() or "\u0621" <= word <= "\u064a")  # or Arabic
    return bool(initial or _DOTTED.fullmatch(word))


def _ends_without_space(before: str, stop: str, first: str) -> bool:
    """Tell a sentence's end from example.com or 3.5. `first` is the character after the stop."""
    if _HANGUL.match(first):
        return before[-1] in "다요까"  # how Korean sentences end
    if stop[-1] in "?!":
        return unicodedata.category(first) == "Lo"  # a letter of a script that has no capitals
    closing = _INDIC.match(first) and _last_word(before) in CLOSING_SYLLABLES
    return stop in (".", "．") and bool(closing or _UNSPACED.fullmatch(before[-1] + first))


def _last_word(before: str) -> str:
    return unicodedata.normalize("NFC", _LAST_WORD.search(before)[0].lstrip(".'’"))


# The patterns.

_WINDOW = 60  # no rule looks further, which keeps the time linear on any text
# Scripts whose stop is an upright stroke: Devanagari, Bengali, Gurmukhi, Odia, Tibetan, Burmese.
_STROKED = (
    "\u0900-\u0963\u0966-\u09f1\u0a01-\u0a75\u0b01-\u0b71\u0f40-\u0fbc\u1000-\u103f\u200c\u200d"
)
_ARMENIAN, _ETHIOPIC = "\u0531-\u0587", "\u1200-\u135a"
_BARS = "|\u01c0\u2223\u2502\uff5c"  # typed for the danda, as are U+09F7, l and I
_WEAK = ".?!…．"  # these have other uses; any other stop needs no space after it
_STOPS = _WEAK + "।॥\u09f7。｡？！؟۔։።፧፨။។៕༎᠃᱾꯫།"
_CLOSERS = "\"'”’»›)\\]}」』》〉）】"


def _stop_pattern(stops: str) -> re.Pattern[str]:
    """Match a stop, or what people type for one. Each case looks back at its first character."""
    cases = [
        f"(?<=[{stops}])",
        # A bar or a letter that stands for a danda, after a script that has one.
        f"(?:(?<=[{_STROKED}][{_BARS}lI])|(?<=[{_STROKED}] [{_BARS}l]))(?![A-Za-z0-9])",
        # A colon for Armenian's stop, and two word dividers or colons for Ethiopic's.
        f"(?<=[{_ARMENIAN}]:)|(?<=[{_ARMENIAN}][»).]:)|(?<=:)(?= [Ա-Ֆ])",
        f"(?<=፡) ?[፡:]|(?:(?<=[{_ETHIOPIC}]:)|(?<=[{_ETHIOPIC}].:))[፡:]",
        "(?<=၊)၊",  # two Burmese commas for its stop
    ]
    return re.compile(
        f"(?P<stop>[{stops}{_BARS}lI:፡၊](?:{'|'.join(cases)})(?:[{stops}{_BARS}]| \\.(?!\\w))*+)"
        f"(?P<close>(?:[{_CLOSERS}]| [»”](?!\\w)|\\[\\d{{1,3}}\\])*+)"
        "(?P<gap>\\s*+)"
    )


_STOP = _stop_pattern(_STOPS)
_GREEK_STOP = _stop_pattern(_STOPS + ";\u037e")
# These two always match, since a word may be empty.
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}\p{N}\u200c\u200d.'’°]*$")
_NEXT_WORD = regex.compile(r"[\"'“‘(\[]*(?P<word>[\p{L}\p{M}\p{N}]*)(?P<stop>\.?)")
_DOTTED = regex.compile(r"(?:\p{L}{1,2}\.)+\p{L}")  # U.S, p.m, Ph.D
_ONE_AKSHARA = regex.compile(r"(?:\p{L}\p{ccc=Virama})*\p{L}\p{M}*")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]+")
_KOREAN_QUOTATIVE = re.compile(
    r"이?라[고며는면]|(?:하고|하며|하는|고|며|를|을|는|은|가|와|과|의|에|로|란|등)(?![가-힣])"
)
_STARTS_WITH_MARK = regex.compile(r"\p{M}")
_CLOSES_BRACKET = re.compile(r"[^()]*\)")
_HANGUL = re.compile("[가-힣\u1100-\u11ff]")
_INDIC = re.compile("[\u0900-\u0d7f]")


# The word lists.


def _words(text: str) -> frozenset[str]:
    return frozenset(unicodedata.normalize("NFC", text).split())


# These lead into the next word, so they end no sentence.
LEADING = _words(
    "Mr Mrs Ms Messrs Dr Drs Prof Rev Hon Fr Pres Gov Govt Sen Rep Gen Lt Col Maj Capt Cmdr Adm "
    "Sgt Cpl Pvt Brig Md Mme Mlle Sra Mt Ft e.g i.e E.g I.e cf Cf viz vs v ca c b d r fl "
    "approx esp incl pl sg abbr trans "
    "ড ডা রেভা গভ মো মোহা মোসা মোছা মু মুহা প্রফে অধ্যা অ্যাড এড লে জে ব্রি ক্যা মে মি আনু পৃ দ্র "
    "বি.দ্র डॉ प्रो पं श्रीमती திரு திருமதி"
)

# These may end a sentence, and the next word decides.
TRAILING = _words(
    "etc Jr Sr St Inc Ltd Co Corp Bros Dept Univ Ave Rd Blvd Esq ed eds spp subsp "
    "Calif Mass Fla "
    "খ্রি খ্রী খৃ খ্রিস্টপূ পূ হি কিমি সেমি মিমি কেজি লি প্রা কোং সা রা আ রহ অব নং মৃ"
)

# These are abbreviations only before a number: "No. 5", "Jan. 3".
BEFORE_NUMBER = _words(
    "No Nos no nos Vol vol vols Fig fig Figs Eq Op op p pp Art art Ch ch Sec sec Rs Tk est "
    "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec"
)

# Indic scripts write an initial as one syllable, or as the English letter's name: এ. কে. ফজলুল হক.
LETTER_NAMES = _words(
    "এফ এইচ আই এল এম এন কিউ আর এস ইউ ডব্লিউ ডাব্লিউ এক্স ওয়াই জেড "
    "एफ एच आई एल एम एन आर एस डब्ल्यू एक्स वाई जेड "
    "ਐਫ ਐਚ ਆਈ ਐਲ ਐਮ ਐਨ ਆਰ ਐਸ ਐੱਮ ਐੱਨ ਐੱਸ એફ એચ આઈ એલ એમ એન આર એસ ଏଲ ଏମ ଏନ ଆର ଏସ "
    "எஃப் எச் ஹெச் எல் எம் என் ஆர் எஸ் எக்ஸ் ஒய் ఎఫ్ హెచ్ ఎల్ ఎమ్ ఎన్ ఆర్ ఎస్ వై "
    "ಎಫ್ ಎಚ್ ಹೆಚ್ ಎಲ್ ಎಮ್ ಎನ್ ಆರ್ ಎಸ್ എഫ് എച്ച് എൽ എൻ ആർ എസ്"
)

# These words of one syllable are no initials: they are the verbs and particles that end sentences.
CLOSING_SYLLABLES = _words(
    "না নি তো হ্যাঁ কী যা খা দে নে গো "
    "है हैं था थी थे थीं हूँ हूं हो हों की कीं दी दीं ली लीं दो लो दे दें ले लें दूँ दूं लूँ लूं आ जा खा ला "
    "न ना हाँ हां क्या क्यों भी ही तो में से को का ने छ छु छौ छौं छौँ घ्या द्या या "
    "ਹੈ ਸੀ ਹਾਂ ਹੋ ਨੇ ਸਾਂ છે છું છો હા ના દો લો જા வா போ தா రా పో ಬಾ വാ പോ"
)

# After a quotation, these show that the sentence goes on.
QUOTATIVES = _words(
    "বলে 같은 कहकर என்று என என்றார் என்றான் என்றாள் అని ಎಂದು എന്ന് എന്നു "
    "ብሎ ብላ ብለው ብዬ ብለን ብሏል ብላለች ብለዋል ሲል ስትል ሲሉ አለ አለች አሉ አለኝ አለው አላት አልኩ አልኩት ይላል ይላሉ "
    "እያለ እያለች እያሉ በማለት ማለት የሚል የሚለው የሚለውን ဟု လို့ ཞེས ཅེས"
)

# With a capital, these begin sentences far more often than they continue names.
OPENERS = _words(
    "A An The This That These Those There It Its He She His Her They Their We Our You I In On At "
    "By For From With As To Of After Before During Since When While Where Why How What Who Which "
    "If But And So Yet However Although Though Because Despite Many Most Some Such Both Each All "
    "Today Later Then Now Thus Other Under According Among "
    "তিনি তাঁর তার তারা তাঁরা এটি এই সে আমি আমরা কিন্তু তবে"
)

LEADING_BY_LANGUAGE = {
    "de": _words("bzw z.B d.h u.a vgl ggf sog geb gest Nr Hr Hl St Chr"),
    "es": _words("Sr Srta Dra Dña Ud Uds pág núm"),
    "fr": _words("M MM Mgr av apr env"),
    "it": _words("Sig Dott Avv"),
    "nl": _words("dhr mevr bijv o.a"),
    "pt": _words("Sr Dra Av pág"),
    "ru": _words("ул им св т.е см род ок"),
}

# These write "3rd" as "3.".
DOTTED_ORDINALS = _words("cs da de et fi hr hu is lv nb nn no pl sk sl sr tr")
