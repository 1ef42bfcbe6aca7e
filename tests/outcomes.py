"""What each outcome tells a director, word for word."""

from support import blobs

import segaudit

BASE = segaudit.audit(blobs()[0], k=3, proposed=3)
FIGURES = {"weakest": 0.8, "reference": 0.6, "difference": 0.2, "borderline": False}
ALL_PAIRS = (("1", "2"), ("1", "3"), ("2", "3"))


def record(flag="STABLE", reason="margin", *, verdict="", protocol=(), failing=0, **changes):
    listed = [
        segment.model_copy(update={"recovery": 0.5 if place < failing else 0.8})
        for place, segment in enumerate(BASE[3].segments)
    ]
    solution = BASE[3].model_copy(
        update=FIGURES | {"flag": flag, "reason": reason, "segments": listed} | changes
    )
    return BASE.model_copy(
        update={
            "verdict": verdict if verdict is None else f"PROPOSED_SEGMENTATION_{verdict or flag}",
            "proposed": None if verdict is None else 3,
            "solutions": () if verdict == "NOT_REPRODUCED" else (solution,),
            "protocol": BASE.protocol.model_copy(update=dict(protocol)),
        }
    )


# Each text is a pair: English, German.
MEASURED = (
    "We rebuilt the 3 segments on 100 resamples. The weakest has a recovery of 0.80, against 0.60 "
    "in a file with no structure: a difference of 0.20. ",
    "Wir haben die 3 Segmente auf 100 Stichproben neu gebildet. Das schwächste hat eine "
    "Wiederfindung von 0,80, gegenüber 0,60 in Daten ohne Struktur: eine Differenz von 0,20. ",
)
WEAK = record("NOT_STABLE", "weak-segment")[3]
DO_OPEN = (
    "Choose only among the stable numbers of segments, and for a reason of your own: stability "
    "can rule a number out, but cannot pick one.",
    "Wählen Sie nur unter den stabilen Segmentzahlen, und aus einem eigenen Grund: Stabilität "
    "kann eine Zahl ausschließen, aber keine auswählen.",
)
DO_NONE_STABLE = (
    "Take none of these segmentations as evidence of customer types. Try other variables or "
    "transforms, or use simple bands and test them against a control group.",
    "Nehmen Sie keine dieser Segmentierungen als Beleg für Kundentypen. Versuchen Sie andere "
    "Variablen oder Transformationen, oder nutzen Sie einfache Klassen und testen Sie sie gegen "
    "eine Kontrollgruppe.",
)
DO_NOT_REPRODUCED = (
    "Ask how the segments were made, declare that recipe, and repeat the audit. Hold the budgets "
    "until then.",
    "Fragen Sie, wie die Segmente entstanden sind, legen Sie dieses Rezept fest und wiederholen "
    "Sie die Prüfung. Halten Sie die Budgets bis dahin an.",
)
DO_UNSTABLE = (
    "Return the segmentation with these figures, and hold the budgets until one passes.",
    "Geben Sie die Segmentierung mit diesen Kennzahlen zurück und halten Sie die Budgets an, bis "
    "eine besteht.",
)
DO_RIVAL = (
    "Have the vendor confirm the recipe, declare it, and repeat the audit. Hold the budgets until"
    " then.",
    "Lassen Sie sich das Rezept bestätigen, legen Sie es fest und wiederholen Sie die Prüfung. "
    "Halten Sie die Budgets bis dahin an.",
)
DO_THRESHOLD = (
    "Treat the segments as unproven, and ask for a segmentation that passes clearly. Another seed"
    " would not make them firmer.",
    "Behandeln Sie die Segmente als nicht belegt und verlangen Sie eine Segmentierung, die klar "
    "besteht. Ein anderer Startwert macht sie nicht fester.",
)
DO_BANDS = (
    "Use the segments as working bands. Test against a control group whether separate programmes "
    "pay, before budgets are bound to them.",
    "Nutzen Sie die Segmente als Arbeitsklassen. Prüfen Sie mit einer Kontrollgruppe, ob sich "
    "getrennte Programme lohnen, bevor Sie Budgets daran binden.",
)
DO_UNSETTLED = (
    "This protocol leaves close calls open. Set --max-resamples above 0, and the audit decides "
    "them itself.",
    "Dieses Protokoll lässt Grenzfälle offen. Setzen Sie --max-resamples über 0, dann "
    "entscheidet die Prüfung sie selbst.",
)
DO_STABLE = (
    "Justify the segments by capacity and by gaps in value. Then test each programme against a "
    "control group in each segment.",
    "Begründen Sie die Segmente mit Kapazität und Wertunterschieden. Testen Sie dann jedes "
    "Programm in jedem Segment gegen eine Kontrollgruppe.",
)
DO_STABLE_BANDS = (
    "Treat borders without a gap as a convention, not as customer types. Justify the segments by "
    "capacity and value, then test each programme against a control group.",
    "Sehen Sie in Grenzen ohne Lücke eine Konvention, keine Kundentypen. Begründen Sie die "
    "Segmente mit Kapazität und Wert und testen Sie jedes Programm gegen eine Kontrollgruppe.",
)
TELL_OPEN = (
    "With any segmentation that you propose, please send three figures: the weakest segment's "
    "recovery, the same figure in a file with no structure, and their difference.",
    "Bitte senden Sie zu jeder vorgeschlagenen Segmentierung drei Kennzahlen: die Wiederfindung "
    "des schwächsten Segments, denselben Wert in Daten ohne Struktur und die Differenz.",
)
TELL_NOT_REPRODUCED = (
    "We could not reproduce your segments. Which variables, transforms and scaling did you use? "
    "Which method, with how many starts? On which customers and period? Were outliers removed or "
    "capped, or labels changed by rules or by hand?",
    "Wir konnten Ihre Segmente nicht reproduzieren. Welche Variablen, Transformationen und welche"
    " Skalierung haben Sie verwendet? Welche Methode, mit wie vielen Starts? Für welche Kunden "
    "und welchen Zeitraum? Wurden Ausreißer entfernt oder gekappt oder Zuordnungen nach Regeln "
    "oder von Hand geändert?",
)
TELL_FAILS = (
    "That does not meet our rule. Please send a revised segmentation, and the same figures for it.",
    "Das erfüllt unsere Regel nicht. Bitte senden Sie eine überarbeitete Segmentierung und dazu "
    "dieselben Kennzahlen.",
)
TELL_RIVAL = (
    "But another recipe gives the same labels and does not meet our rule. Please confirm which "
    "variables, transforms and scaling you used.",
    "Ein anderes Rezept ergibt jedoch dieselbe Zuordnung und erfüllt unsere Regel nicht. Bitte "
    "bestätigen Sie, welche Variablen, Transformationen und welche Skalierung Sie verwendet "
    "haben.",
)
TELL_THRESHOLD = (
    "That sits on our threshold, and so does not meet our rule. Please send a segmentation that "
    "passes clearly.",
    "Das liegt auf unserer Schwelle und erfüllt unsere Regel daher nicht. Bitte senden Sie eine "
    "Segmentierung, die klar besteht.",
)
TELL_BANDS = (
    "We will treat them as working bands. Please propose a test with control groups that shows "
    "whether separate programmes pay.",
    "Wir behandeln sie als Arbeitsklassen. Bitte schlagen Sie einen Test mit Kontrollgruppen vor,"
    " der zeigt, ob sich getrennte Programme lohnen.",
)
TELL_UNSETTLED = (
    "That is too close to our thresholds to decide yet. Please send your own figures.",
    "Das liegt für eine Entscheidung noch zu nah an unseren Schwellen. Bitte senden Sie Ihre "
    "eigenen Kennzahlen.",
)
TELL_MEETS = (
    "That meets our rule. Please show how the segments differ in value, and propose a test with "
    "control groups.",
    "Das erfüllt unsere Regel. Bitte zeigen Sie, wie sich die Segmente im Wert unterscheiden, und"
    " schlagen Sie einen Test mit Kontrollgruppen vor.",
)
TELL_MEETS_BY_GAPS = (
    "The difference alone is too small, but all segments have gaps between them, and that meets "
    "our rule. Please show how they differ in value, and propose a test with control groups.",
    "Die Differenz allein ist zu klein, doch alle Segmente sind durch Lücken getrennt, und das "
    "erfüllt unsere Regel. Bitte zeigen Sie, wie sie sich im Wert unterscheiden, und schlagen Sie"
    " einen Test mit Kontrollgruppen vor.",
)
# The result, its colour, its headline, the next step and what the vendor is told.
OUTCOMES = {
    "open": (
        record(verdict=None),
        "open",
        (
            "A split into 3 segments is stable. No segmentation was proposed, so there is no "
            "verdict.",
            "Eine Einteilung in 3 Segmente ist stabil. Da keine Segmentierung vorgeschlagen wurde, "
            "gibt es kein Urteil.",
        ),
        DO_OPEN,
        TELL_OPEN,
    ),
    "none-stable": (
        record("NOT_STABLE", "weak-segment", verdict=None),
        "open",
        (
            "No number of segments that was tried is clearly stable. No segmentation was "
            "proposed, so there is no verdict.",
            "Keine der geprüften Segmentzahlen ist eindeutig stabil. Da keine Segmentierung "
            "vorgeschlagen wurde, gibt es kein Urteil.",
        ),
        DO_NONE_STABLE,
        TELL_OPEN,
    ),
    "not-reproduced": (
        record(verdict="NOT_REPRODUCED"),
        "open",
        (
            "These 3 segments cannot be audited yet: the declared recipe does not reproduce them.",
            "Diese 3 Segmente lassen sich noch nicht prüfen: Das festgelegte Rezept gibt sie "
            "nicht wieder.",
        ),
        DO_NOT_REPRODUCED,
        TELL_NOT_REPRODUCED,
    ),
    "not-found": (
        record(verdict="NOT_REPRODUCED", protocol={"inferred": True}),
        "open",
        (
            "These 3 segments cannot be audited yet: no recipe was found that reproduces them.",
            "Diese 3 Segmente lassen sich noch nicht prüfen: Es fand sich kein Rezept, das sie "
            "wiedergibt.",
        ),
        DO_NOT_REPRODUCED,
        TELL_NOT_REPRODUCED,
    ),
    "weak-segment": (
        record("NOT_STABLE", "weak-segment", failing=1),
        "bad",
        (
            'Do not bind budgets to these 3 segments: segment "1" does not come back reliably.',
            "Binden Sie keine Budgets an diese 3 Segmente: Segment „1“ findet sich nicht "
            "zuverlässig wieder.",
        ),
        DO_UNSTABLE,
        TELL_FAILS,
    ),
    "no-better-than-reference": (
        record("NOT_STABLE", "no-better-than-reference"),
        "bad",
        (
            "Do not bind budgets to these 3 segments: they come back, but not clearly better "
            "than in a file with no structure.",
            "Binden Sie keine Budgets an diese 3 Segmente: Sie finden sich wieder, aber nicht "
            "deutlich besser als in Daten ohne Struktur.",
        ),
        DO_UNSTABLE,
        TELL_FAILS,
    ),
    "rival": (
        record(verdict="NOT_STABLE").model_copy(update={"rivals": (WEAK,)}),
        "bad",
        (
            "Do not bind budgets to these 3 segments yet: several recipes reproduce them, and "
            "under one of those they do not pass.",
            "Binden Sie noch keine Budgets an diese 3 Segmente: Mehrere Rezepte geben sie "
            "wieder, und unter einem davon bestehen sie nicht.",
        ),
        DO_RIVAL,
        TELL_RIVAL,
    ),
    "threshold": (
        record("NOT_STABLE", "weak-segment", borderline=True),
        "bad",
        (
            "Do not bind budgets to these 3 segments: they sit on the threshold, and a close "
            "call counts against them.",
            "Binden Sie keine Budgets an diese 3 Segmente: Sie liegen auf der Schwelle, und ein "
            "Grenzfall zählt gegen sie.",
        ),
        DO_THRESHOLD,
        TELL_THRESHOLD,
    ),
    "bands-on-threshold": (
        record("BANDS_ONLY", "ceiling", borderline=True),
        "open",
        (
            "These 3 segments can serve as working bands, and no more: they sit on a threshold.",
            "Diese 3 Segmente taugen als Arbeitsklassen, nicht zu mehr: Sie liegen auf einer "
            "Schwelle.",
        ),
        DO_BANDS,
        TELL_BANDS,
    ),
    "unsettled": (
        record(borderline=True, protocol={"max_resamples": 0}),
        "open",
        (
            "Too close to call: simulation noise could turn the verdict on these 3 segments.",
            "Zu knapp für eine Entscheidung: Der Zufall der Simulation könnte das Urteil über "
            "diese 3 Segmente kippen.",
        ),
        DO_UNSETTLED,
        TELL_UNSETTLED,
    ),
    "ceiling": (
        record("BANDS_ONLY", "ceiling"),
        "open",
        (
            "These 3 segments can serve as working bands: they come back almost unchanged, but "
            "so would cuts through shuffled data.",
            "Diese 3 Segmente taugen als Arbeitsklassen: Sie finden sich fast unverändert "
            "wieder, doch das täten auch Schnitte durch gemischte Daten.",
        ),
        DO_BANDS,
        TELL_BANDS,
    ),
    "rules": (
        record("BANDS_ONLY", "rules"),
        "open",
        (
            "These 3 segments can serve as working bands: they are made by rules, so they are no"
            " evidence of customer types.",
            "Diese 3 Segmente taugen als Arbeitsklassen: Sie entstehen durch Regeln und sind "
            "daher kein Beleg für Kundentypen.",
        ),
        DO_BANDS,
        TELL_BANDS,
    ),
    "natural": (
        record(),
        "good",
        (
            "These 3 segments are stable, with gaps between them: they can go on to the business"
            " case.",
            "Diese 3 Segmente sind stabil und durch Lücken getrennt: Sie können in die "
            "wirtschaftliche Bewertung gehen.",
        ),
        DO_STABLE,
        TELL_MEETS,
    ),
    "gap": (
        record(reason="gap"),
        "good",
        (
            "These 3 segments are stable, with gaps between them: they can go on to the business"
            " case.",
            "Diese 3 Segmente sind stabil und durch Lücken getrennt: Sie können in die "
            "wirtschaftliche Bewertung gehen.",
        ),
        DO_STABLE,
        TELL_MEETS_BY_GAPS,
    ),
    "cut": (
        record(pairs_without_gap=ALL_PAIRS),
        "good",
        (
            "These 3 segments are stable, but they are bands through one cloud of customers, not"
            " separate groups.",
            "Diese 3 Segmente sind stabil, aber Klassen innerhalb einer zusammenhängenden "
            "Kundenwolke, keine getrennten Gruppen.",
        ),
        DO_STABLE_BANDS,
        TELL_MEETS,
    ),
    "partly-cut": (
        record(pairs_without_gap=ALL_PAIRS[:1]),
        "good",
        (
            "These 3 segments are stable, but not all have a gap between them: some are bands "
            "through one cloud of customers.",
            "Diese 3 Segmente sind stabil, doch nicht alle trennt eine Lücke: Manche sind "
            "Klassen innerhalb einer Kundenwolke.",
        ),
        DO_STABLE_BANDS,
        TELL_MEETS,
    ),
    "unchecked": (
        record(pairs_without_gap=None),
        "good",
        (
            "These 3 segments are stable; whether they are separate groups cannot be told from "
            "yes/no items.",
            "Diese 3 Segmente sind stabil; ob es getrennte Gruppen sind, lässt sich an "
            "Ja/Nein-Fragen nicht erkennen.",
        ),
        DO_STABLE,
        TELL_MEETS,
    ),
    "no-space": (
        record(pairs_without_gap=None, within_ss=None),
        "good",
        (
            "These 3 segments are stable; whether they are separate groups cannot be told for "
            "this model.",
            "Diese 3 Segmente sind stabil; ob es getrennte Gruppen sind, lässt sich für dieses "
            "Modell nicht sagen.",
        ),
        DO_STABLE,
        TELL_MEETS,
    ),
}
