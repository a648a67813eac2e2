"""What papers call their parts, in English, Portuguese and Spanish, and the main ones in some twenty more languages."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from tagwright_core.superscripts import flattened

Role = Literal[
    "abstract",
    "keywords",
    "introduction",
    "methods",
    "results",
    "conclusion",
    "references",
    "omitted",
    "checklist",
    "appendix",
    "statement",
]

# Matched against a whole heading, without its number, case, accents and punctuation.
_NAMES: dict[Role, str] = {
    "abstract": r"(structured )?abstract|summary|resumo|resumen|resume|zusammenfassung",
    "keywords": r"(additional )?key ?words?( and phrases)?|index terms|palavras chaves?|palabras claves?|mots cles"
    r"|descri[pt]+or(e?s)|ccs concepts|subject (areas?|category|terms)|jel (codes?|classifications?)",
    "introduction": r"(general )?introduction|background|introducao|introduccion|antecedentes|einleitung|main",
    "methods": r"((online|star|research|supporting) |(materials?|patients|subjects|participants|data) and )?"
    r"method(s|ology)?( and materials| summary| details)?|experimental( section| procedures?| methods| details)?"
    r"|(materia(l|is|les) [ey] )?metodo(s|logia)?|procedim(i?entos) metodologicos|methodes?",
    "results": r"results?( and discussions?)?|findings|(general )?discussions?|related works?"
    r"|resultados( [ey] discus(sao|ion))?|discussao|discusion|resultats|ergebnisse|diskussion",
    "conclusion": r"((discussion|summary) and )?conclusions?( and \w{1,30})?|concluding remarks|interpretation"
    r"|conclus(ao|oes|iones)|considerac(oes finais|iones finales)|fazit",
    "references": r"((list of|supplementary|selected|methods|additional|bibliographical) )?references?"
    r"( and (notes|links|\w{0,12} reading)| cited| list| consulted)?|(notes|footnotes|sources) and references"
    r"|(further|recommended|suggested) readings?|(selected |annotated )?bibliography|(sources|works) (cited|consulted)"
    r"|cited (works|references|sources)|list of (literature|sources)"
    r"|bibliograph(y|ie)|(literature|works) cited|cited literature"
    r"|referencias?( bibliograficas?)?|bibliografia|literatura citada|literatur(verzeichnis)?",
    "omitted": r"acknowledge?ments?( and .*)?|agradecimi?entos?|remerciements|danksagung"
    r"|(table of )?contents|list of (figures|tables)|sumario|indice|index"
    r"|authors? (details|information|affiliations?|biographies|addresses)|affiliations?|about the authors?"
    r"|authors and affiliations|corresponding authors?|(address for )?correspondence|orcid( ids?)?|publishers note"
    r"|open peer review|article (info|history)",
    "checklist": r"\w{0,50} checklist|reporting summary",
    "appendix": r"(appendix|appendices|annex|apendices?|anexos?|anhang)( .*)?|(figure|table) (legends|captions)"
    r"|(electronic )?(supplement(ary|al)|supporting|additional|extended) (materials?|information|data|files?|figures)"
    r"|materia(l|is) suplementar(es|io)?",
    "statement": r"((study|strengths and) )?limitations?( and \w{1,30}| of (the|this) \w+)?|limitac(oes|iones)"
    r"|ethic(s|al)( (statements?|considerations?|approval|declarations?|concerns|impact)( and .*)?)?"
    r"|(broader|societal) impacts?( statement)?|(impact|reproducibility) statement|declarations?"
    r"|(declarations? of )?(competing|conflicts? of|conflicting) (financial )?interests?( statement)?|disclosures?"
    r"|funding( (statement|sources?|information))?|financial (support|disclosure)|grant information"
    r"|(data|code)( and \w+)? (availability|accessibility|sharing)( statement)?|availability of .*data.*"
    r"|(credit )?author(s|ship)? contributions?( statement)?|contributors|consent for publication"
    r"|(list of )?abbreviations|conflitos? de interesses?|conflictos? de interes(es)?|financiamento|financiacion"
    r"|colaboradores|contribuic(ao|oes) dos autores|(consideraciones|aspectos) etic[ao]s",
}
_OTHER_LANGUAGES: dict[Role, str] = {
    "abstract": "аннотация|резюме|реферат|анотація|riassunto|samenvatting|streszczenie|abstrakt?|özet|öz|sammanfattning"
    "|sammendrag|tiivistelmä|kurzfassung|összefoglalás|περίληψη|摘要|要旨|抄録|요약|초록|ملخص|الملخص|چکیده|tóm tắt"
    "|sažetak|povzetek|izvleček|сажетак|апстракт|rezumat|resum|santrauka|kopsavilkums|kokkuvõte|souhrn|תקציר|บทคัดย่อ",
    "keywords": "ключевые слова|ключові слова|parole chiave|trefwoorden|słowa kluczowe|anahtar (kelimeler|sözcükler)"
    "|schlüsselwörter|kata kunci|关键词|關鍵詞|キーワード|주요어",
    "introduction": "введение|вступ|introduzione|inleiding|wstęp|wprowadzenie|úvod|giriş|inledning|pendahuluan"
    "|εισαγωγή|引言|前言|はじめに|緒言|서론|introducere|introducció|įvadas|въведение|увод|bevezetés|johdanto",
    "methods": "(материалы? и )?методы( исследования)?|матеріали і методи|(materiali e )?metodi|(materiał i )?metody"
    "|(material und )?method(en|ik)|matériels? et méthodes|(gereç ve )?yöntem|(材料|资料|对象)与方法|方法|연구 방법",
    "results": "результаты( и обсуждение)?|обсуждение|результати|risultati|discussione|resultaten|wyniki|dyskusja"
    "|bulgular|tartışma|结果|讨论|結果|考察|결과",
    "conclusion": "заключение|выводы|висновки|conclusioni|conclusies?|wnioski|závěr|sonuç|schlussfolgerung(en)?"
    "|kesimpulan|结论|結論|결론",
    "references": "(список )?((использованн|цитируем)(ой|ая|ых) )?(литератур[аы]|источник(и|ов))( references)?"
    "|библиографи(я|ческий список)|(список )?(використан(ої|их) )?(літератур[аи]|джерел)|références bibliographiques"
    "|riferimenti( bibliografici)?|referenties|literatuur(lijst)?|bibliografie|quellen(verzeichnis)?|referenzen"
    "|piśmiennictwo|(seznam )?použit[áé] literatur[ay]|kaynak(lar|ça)|referenser|referanser|referencer"
    "|litteratur(liste|förteckning)?|lähteet|kirjallisuus|irodalom(jegyzék)?|daftar (pustaka|rujukan)|obras citadas"
    "|βιβλιογραφία|(参考|參考|引用)文[献獻]|文献|참고 문헌|المراجع|منابع|tài liệu tham khảo|เอกสารอ้างอิง"
    "|popis literature|literatura|referințe( bibliografice)?|referències|hivatkozások|viited|מקורות",
    "omitted": "благодарност[иь]|ringraziamenti|dankwoord|podziękowania|teşekkür|致谢|謝辞"
    "|(сведения|информация) об авторах",
}


def _bare(text: str) -> str:
    """Titles that are set with wide letter spacing come with spaces anywhere, so spaces do not count."""
    letters = unicodedata.normalize("NFKD", text.replace(" ?", "").replace("ı", "i").replace("ς", "σ"))
    if not letters.isascii():
        letters = "".join([letter for letter in letters if unicodedata.category(letter)[0] != "M"])
    return letters.replace(" ", "")


_PATTERNS = {
    role: re.compile(_bare("|".join(filter(None, [names, _OTHER_LANGUAGES.get(role)]))))
    for role, names in _NAMES.items()
}

SECTION_NUMBER = re.compile(r"(\d{1,2}(\.\d{1,2}){0,3}\.?|[IVX]{1,5}\.|[A-H](\.\d{1,2}){1,3}\.?|[A-H]\.) ?\|? +(?=\S)")
CAPTION = re.compile(
    r"((Supplementa\w+|Extended Data|SUPPLEMENTA\w+) )?"
    r"(?i:e?fig(\.|ure|ura)?|e?tab(\.|le|ela|la|elle|leau|ella|el|lo)|quadro|cuadro|gráfico|algorithm|listing|box|scheme"
    r"|abb(\.|ildung)|таблиц[ая]|рис(\.|унок)|[表图図])"
    r" ?([A-Z]?\d+(\.\d+)?|[IVX]+)( ?[.:|–—-](?!\d)|$| [A-ZÀ-ÝА-Я\u3040-\u9fff]| \(?[Cc]ont)"
)
TABLE_CAPTION = re.compile(r"(\w+ ){0,2}e?(tab|quadro|cuadro|табл|表)", re.I)
AFFILIATION = re.compile(
    r"Universi|Depart[am]|Dept\.|Institu|Facul[td]|School of|College|Laborat[oó]|Hospital"
    r"|Cent(re|er|ro) (for|of|de)|@\w"
)
_IMPRINT = re.compile(
    r"©|\(c\) ?\d{4}|\bcopyright:? ?\d{4}|all rights reserved|\S@\S+\.\w|\be-?mail( address(es)?)? ?:"
    r"|corresponding authors?\b|\bcorrespond(ence|ência|encia)( to| ?:)|contributed equally|equal contribution"
    r"|\b(received|accepted|published|recebido|recibido)( online| on| em)?:? (\d{1,2}\W|\w+ \d{1,2}, ).{0,15}\d{4}"
    r"|^\W*(citation ?:|cite (this|as)|to cite this|how to cite|como citar|(academic )?editor ?:|edited by|doi ?:)"
    r"|^.{0,12}proceedings of|^\W*(issn|full list of author|present address|copyright\b.{0,30}(©|\d{4}|this article))",
    re.I,
)
_NOT_LATIN = re.compile(r"[^\x00-\u024f]")
_LICENCE = re.compile(r"open.access article|permission to make digital|under (the terms of )?(a|the) creative co", re.I)
_SENTENCE_END = re.compile(r"[.?!:。][\"'”’)\]]*$|\D[.?!][\"'”’)\]]* ?\d[\d,–-]{0,9}$")


@lru_cache(maxsize=4096)
def role_of(heading: str) -> Role | None:
    if len(heading) > 120:
        return None
    number = SECTION_NUMBER.match(heading)
    name = _bare(heading[number.end() if number else 0 :].lower().replace("&", "and"))
    name = re.sub(r"^\d+|[\W_]", "", name)
    role = next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(name)), None)
    # "Literatur / References" names it twice.
    halves = {role_of(half.strip()) for half in heading.split("/")} if role is None and "/" in heading else ()
    return next(iter(halves)) if len(halves) == 1 else role


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(flattened(text[-16:])))


def is_imprint(text: str) -> bool:
    """A licence, a date of receipt or an address. An abstract that merely ends in a copyright line is none."""
    words = text.count(" ") + 1
    if words > 150 or not (mark := _IMPRINT.search(text) or _LICENCE.search(text)):
        return False
    return mark.start() < 40 or words < 25 or not is_prose(text[: mark.start()], 15)


def is_prose(text: str, fewest_words: int) -> bool:
    """Sentences, as against names, addresses and numbers. Scripts without case or spaces count as prose."""
    words = text.split()
    plain = len([word for word in words if word[0].isalpha() and not word[0].isupper()])
    if len(words) >= fewest_words and plain > len(words) / 2:
        return True
    return sum(unicodedata.category(letter) == "Lo" for letter in _NOT_LATIN.findall(text[:400])) >= 2 * fewest_words
