"""The evidence that joins two names: a document says so, they differ a little, or one is short for the other."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, pairwise, takewhile

from eragraph.federator.alignment.members import (
    LISTED_WORDS,
    ORGANIZATION,
    PERSON,
    PLACE,
    PLACES,
    SAME_OPENING,
    block_of,
    contractions,
    full_words,
    has_acronym,
    initials,
    is_distinctive,
    is_ordinary,
    key_of,
    loose_key,
    only_corporate,
    only_descriptive,
    outline,
    respellings,
    shortenings,
    stem_of,
)
from eragraph.federator.alignment.senses import Clusters, Sense
from eragraph.shared.language import word_list
from eragraph.shared.names import is_legal_suffix, normal_form, singular

_REASONS = {
    "acronym": "a document of {period} defines the acronym",
    "former": "a document of {period} gives the second as the former name",
    "later": "a document of {period} says that the first is renamed",
}
_ALIAS = "a document of {period} gives the second as another name"
_RENAMINGS = ("former", "later")

# In a shorter word, as in "Model S" or "Phase III", one letter is the whole difference.
_SHORTEST_MISSPELT = 6
# A longer name is a title, and its slips would cost more to look for than they are worth.
_LONGEST_MISSPELT = 40
# More names than this that resemble each other are a series, not spellings of one name.
_MOST_ALIKE = 4
_ABBREVIATION_LENGTHS = range(2, 7)
_MOST_OUTLINED = 30
_INITIALS = re.compile(r"\b[A-Z][A-Z\d]")
_FEWEST_PERIODS = 3
"""Two subjects with one period each show no succession: either could have had documents beside the other."""
_NEVER_RIVALS = "and never another subject in the same period"

Longer = tuple[Sense, tuple[str, ...]]
"""A longer name, and the words of it that the short one lacks."""

_MOST_DOUBTS = 3
_WHOLE_COMPANY = [(word,) for word in word_list("whole_company_words", __file__)]


def join_stated(clusters: Clusters) -> None:
    claims: dict[str, dict[Sense, tuple[str, str]]] = {}
    for sense in clusters.senses:
        for member in sorted(member for member in sense.members if member.aliases):
            for alias in member.aliases:
                key = block_of(alias.name)
                if key != sense.key:
                    claims.setdefault(key, {}).setdefault(sense, (alias.kind, member.period))
    # One join can settle another claim, by showing that its two claimants are one.
    while sum(_settle(clusters, key, claimants) for key, claimants in claims.items()):
        pass


def _settle(clusters: Clusters, key: str, claimants: dict[Sense, tuple[str, str]]) -> int:
    joined = 0
    for claimant, (kind, period) in claimants.items():
        # Several may take one new name, as in a merger. Any other name that several claim is ambiguous.
        if kind != "later" and len(clusters.distinct(claimants)) > 1:
            continue
        called = [sense for sense in clusters.called(key) if _fits(clusters, claimant, sense, kind, period)]
        if len(clusters.distinct(called)) > 1:
            called = [sense for sense in called if period in sense.periods]
        if len(clusters.distinct(called)) == 1:
            joined += clusters.join(claimant, called[0], _REASONS.get(kind, _ALIAS).format(period=period))
    return joined


def _fits(clusters: Clusters, claimant: Sense, called: Sense, kind: str, period: str) -> bool:
    if clusters.together(claimant, called):
        return True
    # A renamed subject has documents under both names in the period of the change, and in no other.
    if clusters.periods_as_rivals(claimant, called) > (kind in _RENAMINGS):
        return False
    if called.is_concept and not claimant.is_concept and called.form.isascii():
        return False
    return kind in _RENAMINGS or period in called.periods or not claimant.clashes(called)


def join_variants(clusters: Clusters) -> None:
    """Abbreviations, plurals, "and", "Group", a middle initial."""
    for first, second in _pairs(clusters, _variant_keys):
        if not _could_be_one(clusters, first, second):
            continue
        subjects = first.subject_in and second.subject_in
        # Between other names, one more word can make a division of a company: "Norvik International".
        if not subjects and (_begins(first, second) or _begins(second, first)):
            continue
        several_words = " " in first.form and " " in second.form
        if subjects or (several_words and is_distinctive(stem_of(first.form))) or first.agrees(second):
            clusters.join(first, second, "the same name but for an abbreviation, a plural or a minor word")


def _begins(short: Sense, long: Sense) -> bool:
    return any(form == short.form for form, _ in shortenings(long.form))


def join_abbreviated(clusters: Clusters) -> None:
    """Subjects that open with the same two words or more, however they are cut: "Norvik Consol. Shpyds"."""
    for senses in _alike(clusters, lambda sense: [outline(sense.form)] if sense.subject_in else []):
        pairs = combinations(senses if len(senses) <= _MOST_OUTLINED else (), 2)
        alike = [(first, second) for first, second in pairs if _open_alike(clusters, first, second)]
        for first, second in alike:
            kin = dict.fromkeys(sense for pair in alike if first in pair or second in pair for sense in pair)
            if _could_be_one(clusters, first, second) and not _has_rivals(clusters, list(kin)):
                clusters.join(first, second, f"the same opening words, or an abbreviation of them, {_NEVER_RIVALS}")


def _open_alike(clusters: Clusters, first: Sense, second: Sense) -> bool:
    ours, theirs = full_words(first.form), full_words(second.form)
    pairs = zip(ours, theirs, strict=False)
    shared = list(takewhile(lambda p: p[0] == p[1] or _is_cut(*p, first) or _is_cut(p[1], p[0], second), pairs))
    if len(shared) < 2 or all(one != other for one, other in shared):
        return False
    endings = ours[len(shared) :], theirs[len(shared) :]
    if not any(endings):
        return True
    # A place tells one branch from another.
    is_branch = any(word in PLACES or not is_ordinary(word) for word in endings[0][:1] + endings[1][:1])
    return not (is_branch and all(endings)) and _could_succeed(clusters, first, second)


def _is_cut(cut: str, whole: str, sense: Sense) -> bool:
    """A word of the language needs its full stop, since "North" is no abbreviation of "Northwest"."""
    letters = iter(whole)
    if cut[0] != whole[0] or len(whole) < len(cut) + 2 or cut in PLACES:
        return False
    if whole.startswith(cut):
        # A column that is too narrow cuts a long name anywhere, and leaves no full stop.
        is_marked = f"{cut}." in sense.name.lower().replace("/", ".") or sense.form.count(" ") > 1
        return len(cut) > 2 and (is_marked or not is_ordinary(cut))
    return len(cut) in _ABBREVIATION_LENGTHS and not is_ordinary(cut) and all(letter in letters for letter in cut)


def _could_succeed(clusters: Clusters, first: Sense, second: Sense) -> bool:
    """Sister companies share words too, so documents that name anybody must name some of the same."""
    periods = clusters.subject_in(first) | clusters.subject_in(second)
    is_borne_out = first.agrees(second) or not (first.named_neighbours and second.named_neighbours)
    return len(periods) >= _FEWEST_PERIODS and is_borne_out


def join_contracted(clusters: Clusters) -> None:
    """Some of the words as initials: "Norvik CP" for "Norvik Cargo Planner", and "N365" for "Norvik 365"."""
    longer: dict[str, list[Sense]] = {}
    for sense in clusters.senses:
        for form in () if sense.is_concept else contractions(sense.form):
            longer.setdefault(key_of(form), []).append(sense)
    for key, senses in longer.items():
        for short in clusters.called(key):
            # Unlike other names, these two may well stand in one sentence.
            fitting = (long for long in senses if not (clusters.periods_as_rivals(short, long) or short.clashes(long)))
            if _INITIALS.search(short.name) and len(whole := clusters.distinct(fitting)) == 1:
                clusters.join(short, whole[0], "the only name whose words have these initials")


def join_near(clusters: Clusters) -> None:
    """One letter, or the word for the trade."""
    for first, second in _pairs(clusters, _near_keys):
        if not _could_be_one(clusters, first, second):
            continue
        # A period that has both names most likely means two things by them, and so do two divisions of a known company.
        stem = stem_of(first.form)
        divisions = stem != first.form and stem == stem_of(second.form) and clusters.called(key_of(stem))
        if first.periods.isdisjoint(second.periods) and first.agrees(second) and not divisions:
            clusters.join(first, second, "near names, whose type, description and neighbours agree")
        else:
            clusters.doubts.append((first, second))


def _could_be_one(clusters: Clusters, first: Sense, second: Sense) -> bool:
    if first.key == second.key or clusters.periods_as_rivals(first, second) or _digits(first) != _digits(second):
        return False
    return not first.clashes(second) and not first.is_named_beside(second)


def join_successors(clusters: Clusters) -> None:
    """Subjects that open with one word, which no two of a period do, where each ends before the next begins."""
    for senses in _alike(clusters, lambda sense: [singular(sense.form.partition(" ")[0])] if sense.subject_in else []):
        if len(senses) > _MOST_OUTLINED or _has_rivals(clusters, senses):
            continue
        # A name that begins others may be short for any of them, so it waits until they are one.
        longer = clusters.distinct(sense for sense in senses if not any(_begins(sense, other) for other in senses))
        for old, new in pairwise(sorted(longer, key=lambda sense: min(clusters.subject_in(sense)))):
            follows = max(clusters.subject_in(old)) < min(clusters.subject_in(new))
            if follows and _is_new_ending(old.form.split(), new.form.split()) and _could_be_one(clusters, old, new):
                if _could_succeed(clusters, old, new):
                    clusters.join(old, new, "the only subjects that open with this word, and one follows the other")
                else:
                    clusters.doubts.append((old, new))


def _is_new_ending(old: Sequence[str], new: Sequence[str]) -> bool:
    """One that takes in another name is a merger. After an everyday word, only the trade may differ."""
    if is_distinctive(old[0]):
        return all(map(is_ordinary, set(map(singular, new)) - set(map(singular, old))))
    return old[0] not in PLACES | LISTED_WORDS and only_descriptive((*old[1:], *new[1:]))


def _alike(clusters: Clusters, keys: Callable[[Sense], Iterable[str]]) -> list[list[Sense]]:
    alike: dict[str, list[Sense]] = {}
    for sense in clusters.senses:
        if not sense.is_concept:
            for key in dict.fromkeys(keys(sense)):
                alike.setdefault(key, []).append(sense)
    return [senses for senses in alike.values() if len(senses) > 1]


def _pairs(clusters: Clusters, keys: Callable[[Sense], Iterable[str]]) -> list[tuple[Sense, Sense]]:
    found = (senses for senses in _alike(clusters, keys) if len(senses) <= _MOST_ALIKE)
    unrivalled = (senses for senses in found if not _has_rivals(clusters, senses))
    return list(dict.fromkeys(pair for senses in unrivalled for pair in combinations(senses, 2)))


def _has_rivals(clusters: Clusters, senses: list[Sense]) -> bool:
    """Where two of them are known to differ, a third could be either."""
    return any(
        (clusters.periods_as_rivals(first, second) or _other_initial(first, second))
        and not clusters.together(first, second)
        for first, second in combinations(senses, 2)
    )


def _variant_keys(sense: Sense) -> list[str]:
    words = sense.form.split()
    listed = [form for member in sense.members if member.is_subject for form in respellings(member.name)]
    return [*map(loose_key, (f"{words[0]} {words[2]}" if _middle_initial(sense) else sense.form, *listed))]


def _middle_initial(sense: Sense) -> str:
    words = sense.form.split()
    return words[1] if sense.kind == PERSON and len(words) == 3 and len(words[1]) == 1 else ""


def _other_initial(first: Sense, second: Sense) -> bool:
    return len({_middle_initial(first), _middle_initial(second)} - {""}) == 2


def _near_keys(sense: Sense) -> list[str]:
    key, stem = sense.key, stem_of(sense.form)
    keys = [f"{key_of(stem)} ..."] if stem != sense.form and is_distinctive(stem) else []
    if len(key) <= _LONGEST_MISSPELT:
        # Two names are one slip apart if dropping a letter from one or both makes them equal.
        slips = [at for at in _letters_of_long_words(sense.form) if at >= SAME_OPENING]
        keys += [key, *(key[:at] + key[at + 1 :] for at in slips)]
    return keys


def _letters_of_long_words(form: str) -> Iterator[int]:
    start = 0
    for word in form.split():
        if len(word) >= _SHORTEST_MISSPELT:
            yield from range(start, start + len(word))
        start += len(word)


def _digits(sense: Sense) -> list[str]:
    return [character for character in sense.key if character.isdigit()]


def join_shortened(clusters: Clusters) -> None:
    longer: dict[str, list[Longer]] = {}
    for sense in clusters.senses:
        if not sense.is_concept:
            for short, rest in _short_names(sense):
                if clusters.called(key := key_of(short)):
                    longer.setdefault(key, []).append((sense, rest))
    # Longest first: once "Norvik Marine" has joined "Norvik Marine Group", "Norvik" has one candidate and not two.
    for key in sorted(longer, key=lambda key: (-len(key), key)):
        shorts = [sense for sense in clusters.called(key) if not sense.is_concept]
        if len(clusters.distinct(shorts)) == 1:
            (_join_subject if shorts[0].subject_in else _join_name)(clusters, shorts[0], longer[key])


def _short_names(sense: Sense) -> list[tuple[str, tuple[str, ...]]]:
    forms = dict.fromkeys(member.form for member in sense.members)
    found = [shortening for form in forms for shortening in shortenings(form)]
    words = tuple(sense.form.split())
    if sense.kind == PERSON and len(words) > 1:
        found.append((words[-1], words[:-1]))
    if (sense.subject_in or has_acronym(sense.form, sense.kind)) and (letters := initials(sense.form)):
        found.append((letters, ()))
    return found


def _join_subject(clusters: Clusters, short: Sense, longer: Sequence[Longer]) -> None:
    subjects = [sense for sense, _ in longer if sense.subject_in and not clusters.together(short, sense)]
    candidates = [sense for sense in clusters.distinct(subjects) if not clusters.periods_as_rivals(short, sense)]
    if len(candidates) == 1 and not short.clashes(candidates[0]):
        clusters.join(short, candidates[0], f"the only longer form, {_NEVER_RIVALS}")
    else:
        clusters.doubts += ((short, sense) for sense in candidates[:_MOST_DOUBTS])
    if not subjects:
        # Most names that begin with a subject's are its products and divisions.
        own = [(sense, rest) for sense, rest in longer if only_descriptive(rest) and not sense.is_named_beside(short)]
        if len(clusters.distinct(sense for sense, _ in own)) == 1 and _supported(short, *own[0]):
            clusters.join(short, own[0][0], "the only longer form")


def _supported(short: Sense, long: Sense, rest: tuple[str, ...]) -> bool:
    is_company = any(is_legal_suffix(member.name.split()[-1]) for member in long.members)
    return (is_company or rest in _WHOLE_COMPANY) and not short.clashes(long)


def _join_name(clusters: Clusters, short: Sense, longer: Sequence[Longer]) -> None:
    if not is_distinctive(short.form):
        longer = [(sense, rest) for sense, rest in longer if sense.kind == PERSON and short.form not in LISTED_WORDS]
    if short.kind == PLACE or short.form in PLACES:
        return
    if not short.name.isupper():
        longer = [(sense, rest) for sense, rest in longer if rest or sense.subject_in]
    if any(sense.subject_in for sense, _ in longer):
        longer = [(sense, rest) for sense, rest in longer if sense.subject_in or _is_organization(sense, rest)]
    # "Norvik Hale Marine" is no rival to "Norvik Hale".
    longer = [(sense, rest) for sense, rest in longer if not any(_begins(other, sense) for other, _ in longer)]
    candidates = clusters.distinct(sense for sense, _ in longer)
    if len(candidates) != 1:
        if len(candidates) <= _MOST_DOUBTS:
            clusters.doubts += ((short, sense) for sense, rest in longer if _is_organization(sense, rest))
        return
    long, rest = longer[0]
    if short.clashes(long) or short.is_named_beside(long) or any(map(str.isdigit, "".join(rest))):
        return
    # Two words of trade, as in "Norvik Medical Devices", more often name a division.
    one_trade = bool(long.subject_in) or sum(not only_corporate((word,)) for word in rest) <= 1
    if rest and only_descriptive(rest) and one_trade and short.kind != PERSON:
        clusters.join(short, long, "the only longer form")
    elif (long.subject_in or not rest) and _is_called(long, short):
        clusters.join(short, long, "its own documents shorten its name in this way")
    elif not rest and len(short.key) > 3:
        clusters.join(short, long, "the only name with these initials")
    elif long.kind == PERSON or _is_organization(long, rest):
        if short.agrees(long) or (_is_own_name if long.kind == PERSON else _was_introduced)(short, long):
            clusters.join(short, long, "the only longer form, and the contexts agree")
        else:
            clusters.doubts.append((short, long))


def _is_organization(sense: Sense, rest: tuple[str, ...]) -> bool:
    return sense.kind == ORGANIZATION or only_descriptive(rest)


def _is_called(long: Sense, short: Sense) -> bool:
    used = any(normal_form(form) == short.form for member in long.members for form in member.forms)
    return used and (short.kind != PERSON or long.kind == PERSON)


def _was_introduced(short: Sense, long: Sense) -> bool:
    """Writers give a name in full before they shorten it. A division is named after its parent."""
    return " " not in short.form and min(long.periods) < min(short.periods) and short.is_about_the_same(long)


def _is_own_name(short: Sense, long: Sense) -> bool:
    """A surname, or a first name that the person goes by elsewhere."""
    shared = not short.periods.isdisjoint(long.periods) or not short.neighbours.isdisjoint(long.neighbours)
    return shared and short.kind != ORGANIZATION and (long.form.endswith(f" {short.form}") or _is_called(long, short))
