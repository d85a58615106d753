"""What the spelling of a topic shows, whatever question it stands in."""

from itertools import groupby

from eragraph.shared.terms import is_unspaced, words

MARKS = ' ,.;:?!"“”()，。？！：（）、'


def is_name(part: str) -> bool:
    """Every word that carries a topic has a capital or a digit, or is an identifier."""
    tokens = [token for token in part.split() if words(token)]
    return bool(tokens) and all(not is_unspaced(token) and (not token.islower() or "_" in token) for token in tokens)


def trimmed(text: str) -> str:
    """From its first word that carries a topic to its last. "IT" and "May" do, though "it" and "may" do not."""
    tokens = text.split()
    opens_name = [token.istitle() for token in tokens[:2]] == [True, True]
    kept = [n for n, t in enumerate(tokens) if words(t) or (t[0].isupper() and (n or opens_name or t[1:].isupper()))]
    whole = " ".join(tokens[kept[0] : kept[-1] + 1]).lstrip(MARKS.replace(".", "")).rstrip(MARKS) if kept else ""
    return whole.removesuffix("'s").removesuffix("’s").lstrip("的").rstrip("的了吗呢是").strip()


def pieces_of(topic: str) -> tuple[str, ...]:
    """Each name whole, and each other word that carries a topic."""
    if is_unspaced(topic):
        import rjieba

        return tuple(word for word in rjieba.cut(topic.encode(errors="replace").decode()) if words(word))
    runs = groupby(topic.replace("'s ", " ").split(), key=is_name)
    return tuple(piece for named, run in runs for piece in ([" ".join(run)] if named else run) if words(piece))
