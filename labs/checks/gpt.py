"""The solutions of lab 12: GPT's tokenizer as one class, and its parts."""

import unicodedata

import regex


def merge_by_rank(chunk: bytes, ranks: dict[tuple[bytes, bytes], int]) -> list[bytes]:
    """Start from single bytes, and keep joining the neighbours with the lowest rank."""
    tokens = [bytes([number]) for number in chunk]
    while True:
        candidates = []
        for i in range(len(tokens) - 1):
            pair = (tokens[i], tokens[i + 1])
            if pair in ranks:
                candidates.append((ranks[pair], i))
        if not candidates:
            return tokens
        _, best = min(candidates)  # the lowest rank, and of equal ranks the leftmost
        tokens[best : best + 2] = [tokens[best] + tokens[best + 1]]


class GPTTokenizer:
    """A byte-level BPE tokenizer."""

    def __init__(
        self,
        pattern: str,
        vocab: list[bytes],
        ranks: dict[tuple[bytes, bytes], int],
        specials: dict[str, int],
        nfc: bool,
    ) -> None:
        self.pattern = pattern
        self.vocab = vocab
        self.ids = {token: i for i, token in enumerate(vocab)}
        self.ranks = ranks
        self.specials = specials
        self.nfc = nfc

    def split_at_specials(self, text: str) -> list[str]:
        """Cut "a</s>b" into ["a", "</s>", "b"]. Some of the stretches may be empty."""
        choices = "|".join(map(regex.escape, self.specials))
        return regex.split(f"({choices})", text)  # the parentheses keep what it cuts at

    def encode_ordinary(self, text: str) -> list[int]:
        """Return the ids of a text, with no special tokens among them."""
        if self.nfc:
            text = unicodedata.normalize("NFC", text)
        ids = []
        for chunk in regex.findall(self.pattern, text):
            for token in merge_by_rank(chunk.encode("utf-8"), self.ranks):
                ids.append(self.ids[token])
        return ids

    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        """Return the ids of a text. If it is allowed, `</s>` and the like become one id each."""
        if not allow_special:
            return self.encode_ordinary(text)
        ids = []
        for stretch in self.split_at_specials(text):
            if stretch in self.specials:
                ids.append(self.specials[stretch])
            else:
                ids.extend(self.encode_ordinary(stretch))
        return ids

    def decode(self, ids: list[int]) -> str:
        """Return the text of some ids, even if they hold only a part of a character."""
        data = b"".join(self.vocab[i] for i in ids)
        return data.decode("utf-8", errors="replace")


def split_unfinished(data: bytes) -> tuple[str, bytes]:
    """Return the text of the whole characters, and the bytes of an unfinished last one."""
    start = 0  # where the next character starts
    while start < len(data):
        if data[start] < 0x80:
            length = 1
        elif data[start] < 0xE0:
            length = 2
        elif data[start] < 0xF0:
            length = 3
        else:
            length = 4
        if start + length > len(data):
            break
        start += length
    return data[:start].decode("utf-8"), data[start:]


def stand_in_bytes(piece: str) -> bytes:
    """Return the bytes that a token of GPT-2's files stands for."""
    byte_of = {}
    spare = 256  # the code point of the next stand-in
    for number in range(256):
        if 33 <= number <= 126 or 161 <= number <= 172 or 174 <= number <= 255:
            byte_of[chr(number)] = number
        else:
            byte_of[chr(spare)] = number
            spare += 1
    return bytes(byte_of[character] for character in piece)
