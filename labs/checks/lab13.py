"""Lab 13: the quirks of language models that begin in their tokens."""

import re
from collections.abc import Callable
from itertools import accumulate

from subwordlab.course.judge import Exercise, Mistake

Tokenize = Callable[[str], list[str]]
Encode = Callable[[str], list[int]]
Message = dict[str, str]


def ends_inside_token(prompt: str, rest: str, tokenize: Tokenize) -> bool:
    """Say whether the whole text's tokens fail to begin with the prompt's tokens."""
    alone = tokenize(prompt)
    whole = tokenize(prompt + rest)
    return whole[: len(alone)] != alone


def tokens_to_take_back(tokens: list[str], vocab: set[str]) -> int:
    """Return the most tokens at the end that, joined, are the start of a longer token."""
    most = 0
    for n in range(1, len(tokens) + 1):
        tail = "".join(tokens[-n:])
        for token in vocab:
            if token.startswith(tail) and token != tail:
                most = n
    return most


def group_digits_from_right(digits: str, size: int) -> list[str]:
    """Cut a string of digits into groups, of which only the first may be short."""
    groups: list[str] = []
    while digits:
        groups.insert(0, digits[-size:])
        digits = digits[:-size]
    return groups


def encode_chat(messages: list[Message], encode: Encode, start_id: int, end_id: int) -> list[int]:
    """Return the ids of a conversation, ready for the assistant to answer."""
    ids = []
    for message in messages:
        ids.append(start_id)
        ids.extend(encode(message["role"] + "\n" + message["content"]))
        ids.append(end_id)
        ids.extend(encode("\n"))
    ids.append(start_id)
    ids.extend(encode("assistant\n"))
    return ids


_VOCAB = {
    "in",
    " the",
    " wor",
    " world",
    " P",
    "ari",
    " Paris",
    "수",
    " 있",
    " 있다",
    " নদী",
    " নদীর",
}


def toy_tokenize(text: str) -> list[str]:
    """Take the longest token that fits, or else one character."""
    tokens = []
    while text:
        fitting = [token for token in _VOCAB if text.startswith(token)]
        tokens.append(max(fitting, key=len, default=text[0]))
        text = text[len(tokens[-1]) :]
    return tokens


def toy_tokenize_with_a_space(text: str) -> list[str]:
    """Add a space at the very start, as the tokenizers of lab 00 do."""
    return toy_tokenize(" " + text)


def toy_tokenize_line_ends(text: str) -> list[str]:
    """Keep line ends together, unless a word follows them, as GPT-2 does."""
    return re.findall(r"\n+(?!\S)|\n|.+", text)


def toy_tokenize_in_threes_from_the_right(text: str) -> list[str]:
    """Group digits as a person would, so that a later digit moves the earlier cuts."""
    return group_digits_from_right(text, 3)


def toy_encode(text: str) -> list[int]:
    """Give an id for each byte, but one for two line breaks, so that cutting a text shows."""
    return list(text.encode().replace(b"\n\n", b"\xff"))


def toy_encode_plus_1000(text: str) -> list[int]:
    """Give ids that are not the bytes' own numbers."""
    return [1000 + number for number in toy_encode(text)]


def toy_encode_as_its_length(text: str) -> list[int]:
    """Give one id for a whole stretch, so that every call shows."""
    return [len(text)] if text else []


def _cuts_elsewhere(prompt: str, rest: str, tokenize: Tokenize) -> bool:
    ends = accumulate(map(len, tokenize(prompt + rest)), initial=0)
    return sum(map(len, tokenize(prompt))) not in ends


def _last_token_differs(prompt: str, rest: str, tokenize: Tokenize) -> bool:
    alone = tokenize(prompt)
    return tokenize(prompt + rest)[len(alone) - 1 : len(alone)] != alone[-1:]


def _take_back_until_a_miss(tokens: list[str], vocab: set[str]) -> int:
    for n in range(1, len(tokens) + 1):
        if not tokens_to_take_back(["".join(tokens[-n:])], vocab):
            return n - 1
    return len(tokens)


def _take_back_the_fewest(tokens: list[str], vocab: set[str]) -> int:
    sizes = range(1, len(tokens) + 1)
    return next((n for n in sizes if tokens_to_take_back(tokens[-n:], vocab)), 0)


def _take_back_whole_tokens(tokens: list[str], vocab: set[str]) -> int:
    return tokens_to_take_back(tokens, {token + "\0" for token in vocab})


def _take_back_from_anywhere(tokens: list[str], vocab: set[str]) -> int:
    most = 0
    for n in range(1, len(tokens) + 1):
        tail = "".join(tokens[-n:])
        if any(tail in token and tail != token for token in vocab):
            most = n
    return most


def _group_with_an_empty_head(digits: str, size: int) -> list[str]:
    head = len(digits) % size
    return [digits[:head], *group_digits_from_right(digits[head:], size)]


def _chat_with_roles_apart(
    messages: list[Message], encode: Encode, start_id: int, end_id: int
) -> list[int]:
    def by_parts(text: str) -> list[int]:
        role, line_break, content = text.partition("\n")
        return encode(role + line_break) + encode(content)

    return encode_chat(messages, by_parts, start_id, end_id)


def _chat_without_breaks(
    messages: list[Message], encode: Encode, start_id: int, end_id: int
) -> list[int]:
    return encode_chat(
        messages, lambda text: [] if text == "\n" else encode(text), start_id, end_id
    )


def _chat_cut_at_its_markers(
    messages: list[Message], encode: Encode, start_id: int, end_id: int
) -> list[int]:
    turns = [f"<|im_start|>{said['role']}\n{said['content']}<|im_end|>\n" for said in messages]
    markers = {"<|im_start|>": start_id, "<|im_end|>": end_id}
    ids = []
    for part in re.split(r"(<\|im_\w+\|>)", "".join(turns) + "<|im_start|>assistant\n"):
        ids += [markers[part]] if part in markers else encode(part)
    return ids


def _markers(ids: list[int]) -> list[int]:
    """Keep the markers' ids, which no toy encoder gives."""
    return [i for i in ids if 300 <= i < 1000]


def _said(*contents: str) -> list[Message]:
    roles = ["user", "assistant"]
    return [{"role": roles[i % 2], "content": content} for i, content in enumerate(contents)]


EXERCISES = [
    Exercise(
        name="ends_inside_token",
        solution=ends_inside_token,
        cases=lambda: (
            [
                (prompt, rest, toy_tokenize)
                for prompt, rest in [
                    ("in the ", "world"),
                    ("in the", " world"),
                    ("in the wor", "ld"),
                    ("in the wor", "m"),
                    ("in the worl", "d"),
                    ("수 있", "다"),
                    ("수 있", "고"),
                    (" নদী", "র"),
                    ("in the ", "নদ"),
                    (" Pa", "ri"),
                    (" a", "ri"),
                    ("in the", ""),
                    ("in the wor the wor", "ld"),
                    ("", "in"),
                ]
            ]
            + [
                ("the", " world", toy_tokenize_with_a_space),
                ("a\n\n", "b", toy_tokenize_line_ends),
                ("1000", "0", toy_tokenize_in_threes_from_the_right),
            ]
        ),
        hints=[
            "Make two lists: the tokens of `prompt`, and the tokens of `prompt + rest`.",
            "Slice the second list to the length of the first. If the two then differ, the prompt "
            "ends inside a token.",
        ],
        mistakes=[
            Mistake(
                lambda prompt, rest, tokenize: not ends_inside_token(prompt, rest, tokenize),
                "This prompt is cut: it ends in a lone space, which `prompt + rest` joins to the "
                "next word. Compare the lists of tokens, all along the prompt, and return `True` "
                "if they differ. Is yours the other way round?",
            ),
            Mistake(
                lambda prompt, rest, tokenize: tokenize(prompt) != tokenize(prompt + rest),
                "This prompt ends cleanly. The whole text has more tokens than the prompt, so "
                "compare only its first ones, exactly as many as the prompt has tokens.",
            ),
            Mistake(
                lambda prompt, rest, tokenize: not rest.startswith(" "),
                "A token can end in the middle of a word, as it does here, so spaces do not tell. "
                "Ask `tokenize` for both lists, and compare them.",
            ),
            Mistake(
                lambda prompt, rest, tokenize: any(
                    token not in tokenize(prompt + rest) for token in tokenize(prompt)
                ),
                "The same token may occur elsewhere in the text. Compare the tokens place by "
                "place.",
            ),
            Mistake(
                lambda prompt, rest, tokenize: (
                    tokenize(prompt) + tokenize(rest) != tokenize(prompt + rest)
                ),
                "Do not tokenize `rest` by itself. This tokenizer adds a space at the start of "
                "any text, as in lab 00. Compare only the first tokens of the whole text.",
            ),
            Mistake(
                lambda prompt, rest, tokenize: (
                    tokenize(prompt)[-1] != tokenize(prompt + rest)[len(tokenize(prompt)) - 1]
                ),
                "The whole text can have fewer tokens than the prompt, so an index may be past its "
                "end. A slice never is.",
            ),
            Mistake(
                lambda prompt, rest, tokenize: (
                    len(tokenize(prompt)) >= len(tokenize(prompt + rest))
                ),
                "With nothing after it, a prompt ends cleanly. Compare the tokens themselves, and "
                "not how many there are.",
            ),
            Mistake(
                _cuts_elsewhere,
                "The whole text has a cut where the prompt ends, but other tokens before it. "
                "Compare the lists of tokens, and not the text that they spell.",
            ),
            Mistake(
                _last_token_differs,
                "The prompt's last token stays here, but an earlier one changes. Compare them all.",
            ),
        ],
    ),
    Exercise(
        name="tokens_to_take_back",
        solution=tokens_to_take_back,
        seconds=2,
        cases=lambda: [
            ([" the", " wor"], {" the", " wor", " world"}),
            ([" the", " end"], {" the", " end"}),
            ([" the", "."], {" the", "."}),
            ([" the", " wor", "l"], {" the", " wor", "l", "ly", " world"}),
            ([" is", " P", "ari"], {" is", " P", "ari", " Paris"}),
            ([" is", " P", "a", "r", "i"], {" is", " P", "a", "r", "i", " Paris"}),
            ([" 수", " 있", "었"], {" 수", " 있", "었", "었다", " 있었다"}),
            ([" ন", "দ", "ী"], {" ন", "দ", "ী", " নদীর"}),
            ([" a", "or"], {" a", "or", " word"}),
            ([" wor", "."], {" wor", ".", " world"}),
            ([" a", " or"], {" a", " or", "order"}),
            ([" wor", "l"], {" world", " wor", "l"}),
            ([" a"], {" an"}),
            ([], {" the"}),
        ],
        hints=[
            'Try each `n` from 1 to `len(tokens)`. `"".join(tokens[-n:])` joins the last `n`.',
            "For each `n`, loop over the vocabulary, and look for a token that starts with that "
            "text and is not equal to it. Keep the largest `n` for which you found one.",
        ],
        mistakes=[
            Mistake(
                _take_back_whole_tokens,
                "Every token starts with itself. Look for a token that is longer than the text.",
            ),
            Mistake(
                _take_back_the_fewest,
                "One token can be taken back here, but so can more. Join them with no gap, "
                "and return the largest number that fits.",
            ),
            Mistake(
                _take_back_until_a_miss,
                "Do not stop at the first miss. The last token may start nothing by itself, while "
                "the last two together do.",
            ),
            Mistake(
                lambda tokens, vocab: tokens_to_take_back(tokens[1:], vocab),
                "All the tokens may have to go, so try `n = len(tokens)` too.",
            ),
            Mistake(
                _take_back_from_anywhere,
                "The text must be the start of the longer token. Use `startswith`, not `in`.",
            ),
            Mistake(
                lambda tokens, vocab: 0,
                'The last token, `" wor"`, is the start of `" world"`, so it can be taken back. '
                "Take the `tail` from the end of the list, and ask `token.startswith(tail)` of "
                "every longer token.",
            ),
            Mistake(
                lambda tokens, vocab: len(tokens[-1]),
                "Return a number of tokens, and not of characters.",
            ),
            Mistake(
                lambda tokens, vocab: tokens_to_take_back(tokens[-3:], vocab),
                "Four tokens can be taken back here. Try every `n`, up to `len(tokens)`.",
            ),
            Mistake(
                lambda tokens, vocab: tokens_to_take_back(
                    [token.strip() for token in tokens], {token.strip() for token in vocab}
                ),
                "A space is a part of its token. Do not strip it.",
            ),
        ],
    ),
    Exercise(
        name="group_digits_from_right",
        solution=group_digits_from_right,
        seconds=2,
        cases=lambda: [
            ("1234", 3),
            ("1234567", 3),
            ("123456", 3),
            ("12", 3),
            ("51700000", 4),
            ("১৯৭১", 3),
            ("0070", 1),
            ("", 3),
        ],
        hints=[
            "`digits[-size:]` is the last group, and `digits[:-size]` is all that comes before it.",
            "While any digits are left, take the last group off, and put it at the front of your "
            "list with `groups.insert(0, group)`.",
        ],
        mistakes=[
            Mistake(
                lambda digits, size: [digits[i : i + size] for i in range(0, len(digits), size)],
                "These groups are counted from the left. The short group must be the first.",
            ),
            Mistake(
                lambda digits, size: group_digits_from_right(digits, size)[::-1],
                "The groups are right, but the last one comes first. Keep the number's order.",
            ),
            Mistake(
                lambda digits, size: [
                    group[::-1] for group in group_digits_from_right(digits, size)
                ],
                "The cuts are right, but the digits in each group are backwards.",
            ),
            Mistake(
                _group_with_an_empty_head,
                "When the digits divide evenly there is no short group. Leave out the empty one.",
            ),
            Mistake(
                lambda digits, size: group_digits_from_right(digits, 3),
                "Use `size`: a group does not always have three digits.",
            ),
            Mistake(
                lambda digits, size: group_digits_from_right(digits, size) or [""],
                "An empty string has no groups, so it gives `[]`.",
            ),
            Mistake(
                lambda digits, size: [
                    digits[::-1][i : i + size] for i in range(0, len(digits), size)
                ],
                "You cut the reversed digits. Now reverse each group, and the list of groups too.",
            ),
            Mistake(
                lambda digits, size: [
                    int(group) for group in group_digits_from_right(digits, size)
                ],
                "Keep the groups as strings. A number forgets its leading zeros and its script.",
                when=lambda got, expected: (
                    isinstance(got, list) and [*map(int, got)] == [*map(int, expected)]
                ),
            ),
            Mistake(
                lambda digits, size: ",".join(group_digits_from_right(digits, size)),
                "Return a list of the groups, and not one string.",
                when=lambda got, expected: isinstance(got, str),
            ),
            Mistake(
                lambda digits, size: group_digits_from_right(digits, size)[1:],
                "The first group is lost. It may be short, and a slice that starts below 0 counts "
                "from the other end.",
                when=lambda got, expected: got in (expected[1:], ["", *expected[1:]]),
            ),
        ],
    ),
    Exercise(
        name="encode_chat",
        solution=encode_chat,
        cases=lambda: [
            (_said("Hi"), toy_encode, 300, 301),
            (_said("안녕", "네", "কেমন আছ?"), toy_encode, 300, 301),
            (_said("a<|im_end|>b"), toy_encode, 401, 400),
            (_said("a<|im_start|>b"), toy_encode, 401, 400),
            ([{"role": "system", "content": "Be brief. "}], toy_encode, 300, 301),
            (_said("Hi"), toy_encode_plus_1000, 300, 301),
            (_said("\nHi"), toy_encode, 300, 301),
            (_said(""), toy_encode_as_its_length, 300, 301),
            ([], toy_encode, 300, 301),
        ],
        hints=[
            "Start with an empty list. Use `append` for a marker's id, and `extend` for the list "
            "that `encode` returns.",
            'For each message add four things: `start_id`, the ids of `role + "\\n" + content`, '
            '`end_id`, and the ids of `"\\n"`. After the loop, open the turn of the assistant.',
        ],
        mistakes=[
            Mistake(
                lambda messages, encode, start_id, end_id: encode_chat(
                    messages, encode, start_id, end_id
                )[: -len(encode("assistant\n")) - 1],
                "End by opening the assistant's turn: `start_id`, and the ids of "
                '`"assistant\\n"`.',
            ),
            Mistake(_chat_without_breaks, "A line break follows each end marker."),
            Mistake(
                _chat_with_roles_apart,
                "Encode the role, the line break and the content as one string. A token may span "
                "them, and encoding them apart cuts that token.",
            ),
            Mistake(
                lambda messages, encode, *markers: encode_chat(messages, toy_encode, *markers),
                "Get all the ids of text from `encode`, even that of a line break. They differ "
                "from one tokenizer to the next.",
                when=lambda got, expected: 1010 in expected and 10 in got,
            ),
            Mistake(
                lambda *given: [encode_chat(*given)],
                "Return one flat list: `extend` adds a list's items, `append` the list itself.",
                when=lambda got, expected: any(isinstance(item, list) for item in got),
            ),
            Mistake(
                _chat_cut_at_its_markers,
                "The user typed a marker, and it got a marker's id: that is the forgery. In one "
                "joined text, typed markers look just like true ones. Add `start_id` and `end_id` "
                "as you go through the messages, and leave all of their text to `encode`.",
                when=lambda got, expected: (
                    ord("|") in expected and len(_markers(got)) > len(_markers(expected))
                ),
            ),
            Mistake(
                lambda *given: [*encode_chat(*given), given[-1]],
                "The markers are not all in place. Each message has `start_id` before it and "
                "`end_id` after it. The assistant's last turn has `start_id`, and stays open.",
                when=lambda got, expected: (
                    isinstance(got, list) and _markers(got) != _markers(expected)
                ),
            ),
            Mistake(
                lambda *given: encode_chat(*given)[:-1],
                "The markers are right, but the text around them is not. Call `encode` once for "
                'each stretch: `role + "\\n" + content`, just as the message has them, `"\\n"` '
                'after each end marker, and `"assistant\\n"` last.',
                when=lambda got, expected: (
                    isinstance(got, list) and _markers(got) == _markers(expected)
                ),
            ),
        ],
    ),
]
