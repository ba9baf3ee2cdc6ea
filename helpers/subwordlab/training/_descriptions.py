"""What each training setting does, in the words of `TrainConfig`, `--help` and the manual.

They are apart from `TrainConfig` so that `--help` need not load pydantic.
"""

DESCRIPTIONS = {
    "corpus": (
        "Names, files, folders or globs; by default `enko` in Python and `starter` for the command."
    ),
    "text_column": "The name of the column that holds the text, or its number from 1.",
    "where": "Keep only the rows that have the given value in the given column.",
    "encoding": "The encoding of files with no byte-order mark, such as `cp1252`.",
    "bad_bytes": "For a document that does not decode: `error` stops, and `skip` leaves it out.",
    "header": "Whether a CSV or TSV file has a header; by default that is judged from its rows.",
    "columns": "Names for the columns of a table with no header.",
    "whole_files": (
        "Keep line ends and blank lines as they are; by default only to compare, and to train or "
        "extend a byte-level model."
    ),
    "sample": "The seeded share of the sentences to train on; with `whole_files`, of documents.",
    "holdout": (
        "The share of the documents to hold out for scoring, about 300 KB at most, or 0 for none; "
        "by default 0.1 for the command and none in Python."
    ),
    "group_by": (
        "A column, or `file`, that puts the documents in groups; by default a language column, "
        "else a few files, else the script."
    ),
    "weights": (
        "`{group: number}` multiplies each group's word counts, and `equal` gives each the same "
        "say; it needs `group_by`."
    ),
    "parity": (
        "A table of translations, with a column for each group, that steers parity-aware BPE; "
        "it needs `group_by`."
    ),
    "fingerprint": "A record sets this hash of its corpus, so that other text gets a warning.",
    "pipeline": (
        "An older record sets this to 1, which trains its model again as it was: with LF for CRLF, "
        "a space for a literal `▁`, and special tokens read as text."
    ),
    "name": "The start of each model's file name; by default the corpus's name.",
    "out": "The run folder; by default `tokenizers/NAME` in the workspace.",
    "variants": "The models to train, each an algorithm in a library, such as `unigram_spm`.",
    "vocab_size": (
        "The most ids, with the special and byte tokens; by default one size that every subword "
        "variant reaches, 30,000 at most."
    ),
    "normalization": (
        "`none`, `nfc`, or `nfkc`, which also rewrites look-alikes such as `m²` to `m2`; by "
        "default `none` for byte-level BPE and `nfc` for the others."
    ),
    "lowercase": "Put the text in lower case, by no language's own rules; it warns of Turkish.",
    "strip_accents": "Delete every combining mark; it warns if vowel signs are among them.",
    "byte_fallback": (
        "Spell a character outside the alphabet in byte tokens, not as `<unk>`; "
        "word and WordPiece models cannot."
    ),
    "character_coverage": (
        "The share of the text that the alphabet covers; by default 0.9995, plus the 100 commonest "
        "letters of every script."
    ),
    "special_tokens": (
        "More special tokens, such as `<mask>`; text never encodes to them, and in the corpus one "
        "ends a document."
    ),
    "user_defined_symbols": "Strings that always encode to one token; not for byte-level BPE.",
    "min_frequency": "Word models leave out words that occur fewer times than this.",
    "digits": "The most digits in a byte-level token: 3 or 1.",
    "superwords": "The share of a byte-level vocabulary that may go across words.",
    "method": (
        "`stock` gives the trainers sentences and `fast` word counts; "
        "`auto` chooses `fast` above 4 MB of text."
    ),
    "word_budget": (
        "How many distinct words `fast` keeps, 100 or more; giving it makes `auto` choose `fast`."
    ),
    "seed": "The seed for shuffling, sampling, thinning and holding out.",
    "workers": "How many trainers run at once, memory allowing; by default and at most one a core.",
    "scheduler": "The address of a Dask cluster that counts the words.",
}
