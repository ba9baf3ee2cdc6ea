"""Word lists that tell the full stop of an abbreviation from the end of a sentence."""

import unicodedata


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
