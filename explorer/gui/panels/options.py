"""Scaling, the method, and the method's own options."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFormLayout, QToolButton, QWidget

from explorer.analysis.methods.registry import METHODS
from explorer.core.convex.problem import EM_ROW_LIMIT
from explorer.core.criteria import CRITERIA
from explorer.gui.state.session import Session
from explorer.gui.widgets import Choice, describe, tip


@dataclass(frozen=True)
class Option:
    field: str
    title: str
    values: dict[Any, str]
    about: str
    documents: bool | None = None  # for a feature option: which kind of data it applies to
    advanced: bool = False


def _numbers(*values: float) -> dict[Any, str]:
    return {value: f"{value:,g}" for value in values}


OPTIONS = (
    Option(
        "scale",
        "Scaling",
        {
            "auto": "Automatic",
            "none": "File's own units",
            "standard": "Standardised",
            "robust": "Robust",
            "log": "Logarithm",
        },
        "Automatic keeps the file's units when the columns' spreads are comparable, and "
        "standardises otherwise. Robust resists outliers. Logarithm suits skewed amounts.",
        documents=False,
    ),
    Option(
        "missing",
        "Missing cells",
        {"skip": "Skip the row", "impute": "Fill in"},
        "A skipped row stays in the export, with the reason.",
        documents=False,
    ),
    Option(
        "idf",
        "Weighting",
        {None: "Automatic", True: "IDF", False: "Plain counts"},
        "IDF multiplies each term by ln(N / df), so that common words count for less.",
        documents=True,
    ),
    Option(
        "max_terms",
        "Terms a row",
        {None: "All", **_numbers(10, 20, 50, 100, 200)},
        "Keep only each row's heaviest terms.",
        documents=True,
    ),
    Option("method", "Method", {key: method.title for key, method in METHODS.items()}, ""),
    Option(
        "reduce",
        "Components",
        {None: "Automatic", 0: "All columns", **_numbers(2, 3, 5, 10, 20, 50)},
        "Cluster on the leading principal components, which helps with many columns.",
    ),
    Option(
        "solver",
        "Solver",
        {"newton": "Fast and certified", "em": "Classic EM"},
        "Both climb to the same optimum. EM (π ← π·g) is slow enough to watch, "
        f"and takes up to {EM_ROW_LIMIT:,} rows.",
    ),
    Option(
        "criterion",
        "Criterion",
        {None: "Automatic", **CRITERIA},
        "What the splits optimise. Automatic is I2 = Σ‖D_r‖ for cosine, and I1 for distance.",
    ),
    Option(
        "effort",
        "Effort",
        {1: "Quick", 2: "Thorough", 3: "Most thorough"},
        "More effort finds a slightly better criterion.",
    ),
    Option(
        "metric",
        "Measure",
        {None: "Automatic", "cosine": "Cosine", "euclidean": "Distance"},
        "Automatic is cosine for documents, and Euclidean distance for tables.",
        advanced=True,
    ),
    Option(
        "min_gain",
        "Least gain",
        {None: "None", **_numbers(0.5, 1, 1.5, 2, 5, 10, 20, 50)},
        "Stop when the best split would improve the criterion by less than this.",
        advanced=True,
    ),
    Option(
        "max_iter",
        "Iterations",
        {None: "Automatic", **_numbers(10, 100, 1000, 10_000)},
        "The most iterations to run.",
        advanced=True,
    ),
    Option(
        "tol",
        "Stop at gap",
        {1e-3: "1e-3", 1e-6: "1e-6", 1e-8: "1e-8", 0: "Never"},
        "The gap, log max g, bounds how far the log-likelihood is from its optimum.",
        advanced=True,
    ),
    Option(
        "seed", "Seed", _numbers(*range(10)), "One seed always gives one result.", advanced=True
    ),
)


class OptionsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._form = form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setVerticalSpacing(4)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.refine = QCheckBox("Refine cluster shapes")
        describe(
            self.refine,
            "Refine cluster shapes",
            "Lets clusters be stretched and of unequal spread when rows are labelled. "
            "π, the criterion and the gap stay those of the convex problem.",
        )
        self.refine.clicked.connect(lambda: session.change(refine=self.refine.isChecked()))
        self.more = QToolButton(autoRaise=True)
        self.more.setText("More options")
        self.more.setCheckable(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.toggled.connect(self._update)
        describe(self.more, "More options")
        self.choices: dict[str, Choice] = {}
        for option in OPTIONS:
            if option.advanced and self.more.parent() is None:
                form.addRow(self.refine)
                form.addRow(self.more)
            choice = Choice(option.title, option.values.items(), self._setter(option), option.about)
            self.choices[option.field] = choice
            form.addRow(option.title, choice)
        self._stamp: object = None
        session.settings_changed.connect(self._update)
        session.clustering.changed.connect(self._update)

    def _setter(self, option: Option) -> Callable[[Any], None]:
        session = self._session
        change = session.change if option.documents is None else session.change_features
        # Each of these makes another setting mean something else, or nothing.
        resets = {"reduce": "s", "min_gain": "k", "metric": "criterion"}
        reset = {resets[option.field]: None} if option.field in resets else {}
        return lambda value: change(**reset, **{option.field: value})

    def _update(self) -> None:
        session, clustering = self._session, self._session.clustering
        features, space, settings = clustering.features, clustering.space, session.settings
        values = {**vars(settings), **vars(settings.features), "method": session.method_key}
        automatic = {
            "scale": features and features.scale,
            "reduce": space and (space.components or "all"),
            "metric": space and space.metric,
        }
        documents = bool(features and features.of_terms)
        stamp = [values[o.field] for o in OPTIONS], automatic, documents, self.more.isChecked()
        self.refine.setChecked(settings.refine)
        if stamp == self._stamp:
            return
        self._stamp = stamp
        for option in OPTIONS:
            choice, value = self.choices[option.field], values[option.field]
            texts = {**option.values, value: option.values.get(value, str(value))}
            first = next(iter(texts))
            if value == first and automatic.get(option.field):
                texts[first] = f"Auto: {automatic[option.field]}"
            choice.offer(texts.items())
            choice.show_value(value)
            applies = option.documents == documents or option.field in session.method.options
            wanted = self.more.isChecked() or not option.advanced
            self._form.setRowVisible(choice, option.field == "method" or (applies and wanted))
        # Distance has one criterion.
        by_cosine = automatic["metric"] == "cosine"
        self.choices["criterion"].setEnabled(by_cosine or settings.criterion is not None)
        self._form.setRowVisible(self.refine, "refine" in session.method.options)
        self.choices["method"].setToolTip(tip(session.method.about))
        arrow = Qt.ArrowType.DownArrow if self.more.isChecked() else Qt.ArrowType.RightArrow
        self.more.setArrowType(arrow)
