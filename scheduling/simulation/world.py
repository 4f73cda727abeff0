"""The made-up health system's specialties and names. Any match with a real person is chance."""

from dataclasses import dataclass

ZONE, COUNTRY = "America/New_York", "US"


@dataclass(frozen=True)
class Specialty:
    name: str
    # How much more or less often its visits are missed, in log-odds, as are all effects here.
    effect: float
    usual_lead_days: int
    # Name, minutes and effect, commonest first.
    visit_types: tuple[tuple[str, int, float], tuple[str, int, float], tuple[str, int, float]]


SPECIALTIES = (
    Specialty(
        "Family Medicine",
        0,
        10,
        (("Follow-up", 20, 0), ("Check-up", 20, 0.3), ("Phone consultation", 10, -0.6)),
    ),
    Specialty(
        "Physiotherapy",
        0.3,
        12,
        (("Treatment", 20, 0), ("Assessment", 20, 0.4), ("Group class", 20, 0.7)),
    ),
    Specialty(
        "Cardiology",
        -0.4,
        26,
        (("Follow-up", 20, 0), ("New patient", 20, 0.4), ("Echocardiogram", 20, -0.3)),
    ),
    Specialty(
        "Dentistry", 0.2, 22, (("Check-up", 20, 0.2), ("Filling", 20, -0.2), ("Hygienist", 20, 0.5))
    ),
    Specialty(
        "Behavioral Health",
        0.6,
        14,
        (("Therapy", 20, 0), ("Intake", 20, 0.6), ("Video visit", 20, -0.4)),
    ),
    Specialty(
        "Dermatology",
        -0.1,
        34,
        (("Follow-up", 20, 0), ("New patient", 20, 0.4), ("Procedure", 20, -0.7)),
    ),
    Specialty(
        "Ophthalmology",
        -0.2,
        28,
        (("Follow-up", 20, 0), ("Screening", 20, 0.5), ("Injection", 20, -0.8)),
    ),
)


def _words(text: str) -> list[str]:
    return text.split()


PLACES = _words("""
    Alderbrook Birchgate Cobblemere Dunhollow Elmstead Fernwick Glenharrow Hazelford Ivycombe
    Junipertown Kestrelby Larkmoor Mossvale Nettlefield Otterbourne Pinecote Quillhaven
""")
FEMALE_NAMES = _words("""
    Ada Amara Beatriz Carys Dalia Elena Farah Greta Hana Imani Jolene Keiko Lucia Maren Nadia
    Odile Priya Rosa Selin Tamsin Una Vera Wren Ximena Yara Zofia
""")
MALE_NAMES = _words("""
    Anders Bashir Caleb Dmitri Emeka Felix Goran Hugo Idris Jonas Kenji Luis Mateo Nikhil Omar
    Pavel Quentin Rafael Soren Tariq Ugo Viktor Wendell Xavier Yusuf Zane
""")
FAMILY_NAME_STARTS = _words("""
    Ash Bram Cal Dor Ell Fal Gar Hal Ist Jor Kel Lor Mar Nor Oss Pel Quar Ros Sel Tor Ulv Var
    Wen Yar Zel
""")
FAMILY_NAME_ENDS = _words("""
    adine aletti anova brink cott dahl enko etta holt imoto issen mere ondo rigg uez wick
""")

# Share of households, and effect.
INSURANCE = {
    "commercial": (0.5, -0.2),
    "medicare": (0.2, -0.1),
    "medicaid": (0.22, 0.35),
    "self_pay": (0.08, 0.5),
}
LANGUAGES = {"English": 0.8, "Spanish": 0.12, "Mandarin": 0.03, "Arabic": 0.03, "Polish": 0.02}
ETHNICITIES = {"White": 0.55, "Hispanic": 0.18, "Black": 0.15, "Asian": 0.08, "Other": 0.04}
# Numbers from 555-0100 to 555-0199 are reserved for fiction in every area code.
AREA_CODES = (202, 212, 215, 267, 301, 315, 347, 401, 410, 412, 508, 516, 518, 585, 607, 617, 718)
