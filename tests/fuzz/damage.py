"""Ways in which a file gets damaged."""

from hypothesis import strategies as st

SCRAPS = [
    *(bytes([byte]) for byte in b"\0\r\n\t \"',;|.-=#[]{}()<>&\\\xff"),
    *(b"\xed\xa0\x80", b"\xef\xbb\xbf", b"1e999", b"nan", b"9" * 5000, b"[" * 3000, b" " * 3000),
    *(text.encode() for text in "²٣\u2028İ🎧"),
]


@st.composite
def damaged(draw, content):
    """`content` with a few bits flipped, and pieces cut off, dropped, repeated or added."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, max(len(content) - 1, 0)))
        before, after = content[:start], content[start:]
        size = draw(st.integers(1, 40))
        flipped = bytes(byte ^ (1 << size % 8) for byte in after[:1]) + after[1:]
        added = draw(st.sampled_from(SCRAPS)) + after
        content = before + draw(
            st.sampled_from([added, flipped, after[size:], after[:size] + after, b""])
        )
    return content
