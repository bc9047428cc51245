"""Any text as LaTeX that compiles with no package, and files that compile alone or in a paper."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

# True in XeLaTeX and LuaLaTeX, which take any character that their font has.
_IF_UNICODE = r"\ifdefined\Umathcode"


def _pairs(listed: str, form: str) -> dict[str, str]:
    return {item[0]: form.format(item[1:]) for item in listed.split()}


_GREEK = _pairs(
    "αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa "
    "λlambda μmu νnu ξxi πpi ϖvarpi ρrho ϱvarrho σsigma ςvarsigma τtau υupsilon φvarphi ϕphi "
    "χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega",
    "$\\{}$",
) | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_SIGNS = _pairs(
    "±pm ∓mp ×times ÷div ·cdot ⋅cdot ∙cdot •bullet ∘circ ∗ast ≤le ≥ge ⩽le ⩾ge ≦le ≧ge ≪ll ≫gg "
    "≠ne ≈approx ≃simeq ≅cong ∼sim ≡equiv ∝propto ∞infty √surd ∂partial ∇nabla ∆Delta △triangle "
    "∑Sigma ∏Pi ∫int ∈in ∩cap ∪cup ⊂subset ⊃supset ∅emptyset ⌀oslash ∠angle ⊥perp ∥parallel "
    "¬neg ∧wedge ∨vee ⊕oplus ⊗otimes ⊙odot →rightarrow ←leftarrow ↔leftrightarrow ↑uparrow "
    "↓downarrow ⇒Rightarrow ⇌rightleftharpoons ℓell ℏhbar ⟨langle ⟩rangle †dagger ‡ddagger",
    "$\\{}$",
)
_COMMANDS = _pairs(
    r"\textbackslash ~textasciitilde ^textasciicircum <textless >textgreater |textbar ßss æae "
    "ÆAE œoe ŒOE øo ØO łl ŁL ıi §S ¶P £pounds €texteuro ¥textyen ¢textcent ©copyright "
    "®textregistered ‰textperthousand –textendash —textemdash …dots ‘textquoteleft "
    "’textquoteright “textquotedblleft ”textquotedblright ¡textexclamdown ¿textquestiondown",
    "\\{}{{}}",
)
_SPELLINGS = {
    **_GREEK,
    **_SIGNS,
    **_COMMANDS,
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    # After \\, a bracket or a star would be read as its argument.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    # Only the typewriter font has these upright.
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
    "−": "$-$",
    "°": r"$^\circ$",
    "′": "$'$",
    "⁄": "/",
    "∕": "/",
    "‐": "-",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0331",
        "`'^~=u.\"rHvdcb",
        strict=True,
    )
)
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


def _spelt(letter: str) -> str | None:
    """A character with any accents after it, or None if pdfLaTeX has no way to set it."""
    if letter in _SPELLINGS:
        return _SPELLINGS[letter]
    if letter.isascii():
        return letter if letter.isprintable() else None
    parts = unicodedata.normalize("NFKD", letter)
    if len(parts) > 1 and parts[-1] in _ACCENTS:
        base = _spelt(parts[:-1])
        return base and rf"\{_ACCENTS[parts[-1]]}{{{base}}}"
    spellings = [None] if parts == letter else [_spelt(part) for part in parts]
    if None in spellings:
        return None
    plain = "".join(map(str, spellings))
    script = _SCRIPTS.get(unicodedata.decomposition(letter[0]).partition(" ")[0])
    return f"{script}{{{plain}}}" if script else plain


def _unicode_or_codes(text: str) -> str:
    codes = " ".join(f"U+{ord(character):04X}" for character in text)
    stand_in = rf"{{\footnotesize[{codes}]}}"
    return rf"{_IF_UNICODE}{{}}{text}\else{stand_in}\fi{{}}" if text.isprintable() else stand_in


def escape(text: str) -> str:
    """What pdfLaTeX cannot set, such as Chinese, shows there as code points."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    letters = [(each, _spelt(each)) for each in re.findall(".[\u0300-\u036f]{0,3}", text)]
    pieces = [
        _unicode_or_codes("".join(letter for letter, _ in run))
        if unknown
        else "".join(str(spelling) for _, spelling in run)
        for unknown, run in groupby(letters, lambda pair: pair[1] is None)
    ]
    # TeX would join -- into a dash, and '' into a quotation mark.
    return re.sub(r"([-'])(?=\1)", r"\1{}", "".join(pieces))


def tex_file(lines: Sequence[str], packages: Sequence[str] = ()) -> str:
    """The lines, with a preamble that takes effect only if no document has begun."""
    preamble = "".join(rf"\usepackage{{{name}}}" for name in packages)
    if any(_IF_UNICODE in line for line in lines):
        preamble += r"\ifdefined\XeTeXversion\IfFileExists{xeCJK.sty}{\usepackage{xeCJK}}{}\fi"
    framed = [
        r"% The next line and the last let this file compile alone. It also works with \input.",
        rf"\ifdefined\section\else\documentclass{{article}}{preamble}"
        r"\begin{document}\def\workbenchend{\end{document}}\fi",
        *lines,
        r"\ifdefined\workbenchend\expandafter\workbenchend\fi",
    ]
    return "\n".join(framed) + "\n"
