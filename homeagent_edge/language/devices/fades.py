"""Finds how long a fade is to take, as in "over 20 seconds"."""

from ..phrases import Phrase


def with_fades(phrases: list[Phrase]) -> list[Phrase]:
    for index, phrase in enumerate(phrases):
        if phrase.words == ("over",):
            from ..times.durations import parse_duration

            words = tuple(word for later in phrases[index + 1 :] for word in later.words)
            if found := parse_duration(words):
                seconds, size = found
                rest, taken = phrases[index + 1 :], 0
                while taken < size:
                    taken += len(rest.pop(0).words)
                if taken == size:
                    fade = Phrase(("over", *words[:size]), {"fade": f"{seconds:g}"})
                    return [*phrases[:index], fade, *with_fades(rest)]
    return phrases
